#pragma once

#include "../common.hpp"

namespace lowering {

/// x / c  becomes  x * (1 / c), since runtimes multiply integers but do not divide them. It is for a graph that will be
/// calibrated, whose scales hide the last bit by which the two differ.
struct MultiplyByReciprocals {
  using matches = Set<Div>;
  using emits = Set<Mul>;
  using prefers = Ran<FoldConstants>;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }

  Rewrite operator()(Match<Div> quotient, Builder<emits> b) const {
    const LazyTensor* divisor = unquantized_data(quotient->other);
    if (divisor == nullptr || divisor->dtype() != DType::Float32) return decline();
    const Tensor inverses = detail::map_reals(divisor->load(), [](double x) { return 1 / x; });
    for (const double inverse : inverses.reals()) {
      if (!std::isnormal(static_cast<float>(inverse))) return decline();
    }
    return b.make<Mul>({quotient->self, b.constant(inverses)});
  }
};

}  // namespace lowering

#pragma once

#include "../shared/half_pass.hpp"

namespace lowering {

/// sum(x) / n  becomes  mean(x) * (count / n). The sum may overflow where the quotient does not, and the kernels for a
/// mean add in more bits.
struct AverageBeforeDividing : detail::HalfPrecisionPass {
  using matches = Set<Div>;
  using emits = Set<MeanDim, Mul, Reshape>;

  Rewrite operator()(Match<Div> quotient, Builder<emits> b) const {
    const auto total = made_by<Sum>(quotient->self);
    const double divisor = detail::single_number(quotient->other).value_or(0);
    if (!total || quotient->self.use_count() > 1 || !(divisor > 1)) return decline();
    const Size count = element_count((*total)->self.shape().picked((*total)->dim));
    if (count.fixed() == 0) return decline();
    const Value mean = reshape(b, b.make<MeanDim>(**total), quotient.result().shape());
    return scale(b, mean, static_cast<double>(count.fixed()) / divisor);
  }
};

}  // namespace lowering

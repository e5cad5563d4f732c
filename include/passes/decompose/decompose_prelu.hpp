#pragma once

#include "../../ops/patterns.hpp"
#include "../common.hpp"

namespace lowering {

/// where(x > 0, x, x * slope)  becomes  max(x, 0) + min(x, 0) * slope, for a constant slope. Small devices have no
/// select, and on others it cuts a delegate's graph in two.
struct DecomposePRelu {
  using matches = Set<Where>;
  using emits = Set<Clamp, Add, Mul>;

  Rewrite operator()(Match<Where> choice, Builder<emits> b) const {
    static const pattern::Capture x, slope;
    static const auto prelu = pattern::op<Where>(pattern::op<Greater>(x, 0), x, x * slope);
    const auto found =
        match(choice.result(), prelu, [](const pattern::Found& parts) { return is_finite(parts[slope]); });
    if (!found || !is_float(found[x].dtype())) return decline();
    const Value above = clamp(b, found[x], {0, infinity});
    return add(b, above, mul(b, clamp(b, found[x], {-infinity, 0}), found[slope]));
  }

 private:
  static bool is_finite(Value slope) {
    if (unquantized_data(slope) == nullptr) return false;
    const Reals values = unquantized_data(slope)->load().reals();
    return std::all_of(values.begin(), values.end(), [](double each) { return std::isfinite(each); });
  }
};

}  // namespace lowering

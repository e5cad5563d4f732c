#pragma once

#include "../common.hpp"

namespace lowering {

/// expm1(x)  becomes  exp(x) - 1, except near 0, where that cancels and a Taylor series takes over.
struct DecomposeExpM1 {
  using removes = Set<Expm1>;
  using emits = Set<Exp, Abs, Add, Sub, Mul, Less, Where, Clamp>;
  using prefers = Refined;

  bool bounds_series = false;  ///< else its values far from 0, which are discarded, would set its scales

  void set_up(const Setup& setup) { bounds_series = setup.calibrates(); }

  Value operator()(Match<Expm1> function, Builder<emits> b) const {
    constexpr double near_zero = 0.25;  // the first term left out is 5e-8 of the result there
    const Formula x = function->self;
    const Formula small = bounds_series ? clamp(b, function->self, {-near_zero, near_zero}) : function->self;
    const auto series = small * polynomial(small, {1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720});
    return b(where(applied<Abs>(x) < near_zero, series, applied<Exp>(x) - 1));
  }
};

}  // namespace lowering

// expm1(x)  becomes  exp(x) - 1, except near 0, where that cancels and a Taylor series takes over.
#pragma once

#include "../common.hpp"

namespace lowering {

struct DecomposeExpM1 {
  using removes = Set<Expm1>;
  using emits = Set<Exp, Abs, Add, Sub, Mul, Less, Where>;
  using prefers = Refined;

  Value operator()(Match<Expm1> function, Builder<emits> b) const {
    constexpr double near_zero = 0.25;  // the first term left out is 5e-8 of the result there
    const Value x = function->self;
    const Value series = mul(b, x, polynomial(b, x, {1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720}));
    const Value direct = sub(b, b.make<Exp>({x}), 1);
    return where(b, less(b, b.make<Abs>({x}), near_zero), series, direct);
  }
};

}  // namespace lowering

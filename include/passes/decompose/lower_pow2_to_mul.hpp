#pragma once

#include "../common.hpp"

namespace lowering {

/// x ** 2  becomes  x * x. An integer to the power 2.0 is a float, so it is cast first.
struct LowerPow2ToMul {
  using removes = Set<Pow2>;
  using emits = Set<Mul, Cast>;

  Value operator()(Match<Pow2> power, Builder<emits> b) const {
    const Value x = cast(b, power->self, power.result().dtype());
    return mul(b, x, x);
  }
};

}  // namespace lowering

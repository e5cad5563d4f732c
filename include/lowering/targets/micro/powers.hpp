#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// x^y  becomes  exp(y * log(x)), since TFLite Micro has no power.
struct DecomposePowOfPositive {
  using removes = Set<PowOfPositive>;
  using emits = Set<Exp, Log, Mul>;
  static constexpr Stage stage = Stage::Legalize;

  Value operator()(Match<PowOfPositive> power, Builder<emits> b) const {
    return b.make<Exp>({mul(b, power->other, b.make<Log>({power->self}))});
  }
};

LOWERING_PASSES(DecomposePowOfPositive)

}  // namespace lowering

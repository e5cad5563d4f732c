// For the reciprocal root of 0, LiteRT's default kernel gives NaN where PyTorch gives infinity.
#pragma once

#include "../../../passes/shared/lower_bounds.hpp"

namespace lowering {

/// An Rsqrt in float whose operand has no epsilon added to it.
struct UnguardedRsqrt : Form<Rsqrt> {
  static bool matches(Match<Rsqrt> root) {
    if (root->self.type().quantization) return false;
    Value radicand = root->self;
    while (made_by<Reshape>(radicand)) radicand = radicand.node().operand(0);
    const auto sum = made_by<Add>(radicand);
    return !sum || !(constant_number((*sum)->other) > 0 || constant_number((*sum)->self) > 0);
  }
};

/// rsqrt(x)  becomes  1 / sqrt(x).
struct DivideByRoot {
  using matches = Set<RsqrtOfPossibleZero>;
  using emits = Set<Sqrt, Div>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<Rsqrt> root, Builder<emits> b) const { return div(b, 1, b.make<Sqrt>({root->self})); }
};

/// The same for the roots that later passes make. A target that rejects UnguardedRsqrt lists it.
struct DecomposeUnguardedRsqrt {
  using removes = Set<UnguardedRsqrt>;
  using emits = Set<Sqrt, Div>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Legalize;

  Value operator()(Match<Rsqrt> root, Builder<emits> b) const { return div(b, 1, b.make<Sqrt>({root->self})); }
};

LOWERING_PASSES(DecomposeUnguardedRsqrt, DivideByRoot)

}  // namespace lowering

// The int64 ops that LiteRT and onert have no kernel for, in those that they have.
#pragma once

#include "decompose_arithmetic.hpp"
#include "decompose_reductions.hpp"

namespace lowering {

struct DecomposeInt64 {
  using matches = Set<FloorDiv, TruncDiv, Abs, ArgMax>;
  using emits = Set<DecomposeFloorDiv::emits, DecomposeIntegerArgMax::emits, Add, Div, GreaterEqual>;
  using only_for = Set<Int64WithoutKernel>;
  using establishes = Set<Int64HasKernels>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!Int64WithoutKernel::matches(node)) return decline();
    if (node.is<FloorDiv>()) return DecomposeFloorDiv{}(Match<FloorDiv>(node), b);
    if (node.is<ArgMax>()) return DecomposeIntegerArgMax{}(Match<ArgMax>(node), b);
    const Value x = node.operand(0);
    return node.is<Abs>() ? mul(b, x, sign_of(b, x)) : long_division(b, x, node.operand(1));
  }

 private:
  /// 1 for zero.
  static Value sign_of(Builder<emits> b, Value x) { return sub(b, 1, mul(b, cast(b, greater(b, 0, x), x.dtype()), 2)); }

  /// Each digit is a float32 estimate that cannot be too large, and gains 20 bits. Then at most one step is missing.
  static Value long_division(Builder<emits> b, Value x, Value y) {
    constexpr int digits = 4;
    const Value inverse = div(b, 1 - 0x1p-21, cast(b, y, DType::Float32));
    Value quotient, rest = x;
    for (int i = 0; i < digits; ++i) {
      const Value digit = cast(b, mul(b, cast(b, rest, DType::Float32), inverse), DType::Int64);
      quotient = quotient ? add(b, quotient, digit) : digit;
      rest = sub(b, rest, mul(b, digit, y));
    }
    const Value sign = sign_of(b, x), step = mul(b, sign, sign_of(b, y));
    const Value has_room = greater_equal(b, mul(b, sub(b, rest, mul(b, step, y)), sign), 0);
    return add(b, quotient, mul(b, step, cast(b, has_room, DType::Int64)));
  }
};

}  // namespace lowering

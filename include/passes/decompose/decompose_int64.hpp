#pragma once

#include "decompose_arithmetic.hpp"
#include "decompose_reductions.hpp"

namespace lowering {

/// Spells the int64 ops that runtimes tend to lack in those that they have.
struct DecomposeInt64 {
  using matches = Set<FloorDiv, TruncDiv, Abs, ArgMax>;
  using emits = Set<DecomposeFloorDiv::emits, DecomposeIntegerArgMax::emits, Add, Div, GreaterEqual>;
  using only_for = Set<Int64WithoutKernel>;
  static constexpr bool is_safeguard = true;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!Int64WithoutKernel::matches(node)) return decline();
    if (node.is<FloorDiv>()) return DecomposeFloorDiv{}(Match<FloorDiv>(node), b);
    if (node.is<ArgMax>()) return DecomposeIntegerArgMax{}(Match<ArgMax>(node), b);
    const Value x = node.operand(0);
    return node.is<Abs>() ? mul(b, x, sign_of(b, x)) : long_division(b, x, node.operand(1));
  }

 private:
  /// 1 for zero.
  static Value sign_of(Builder<emits> b, const Formula<>& x) { return b(1 - cast(0 > x, DType::Int64) * 2); }

  /// Each digit is a float32 estimate that cannot be too large, and gains 20 bits. Then at most one step is missing.
  static Value long_division(Builder<emits> b, Value x, Value y) {
    constexpr int digits = 4;
    const Formula divisor = y;
    const auto inverse = (1 - 0x1p-21) / cast(divisor, DType::Float32);
    Value quotient;
    Formula rest = x;
    for (int i = 0; i < digits; ++i) {
      const Value digit = b(cast(cast(rest, DType::Float32) * inverse, DType::Int64));
      quotient = quotient ? add(b, quotient, digit) : digit;
      rest = b(rest - digit * divisor);
    }
    const Formula sign = sign_of(b, x);
    const auto step = sign * sign_of(b, y);
    const auto has_room = (rest - step * divisor) * sign >= 0;
    return b(quotient + step * cast(has_room, DType::Int64));
  }
};

}  // namespace lowering

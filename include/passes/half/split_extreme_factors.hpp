#pragma once

#include "../shared/half_pass.hpp"

namespace lowering {

/// x * 1e-6  becomes  x * 2^-13 * 0.008192. A factor or a divisor that float16 lacks is applied in steps that it has.
struct SplitExtremeFactors : detail::HalfPrecisionPass {
  using matches = Set<Mul, Div>;
  using emits = Set<Mul, SameOps>;
  using never_adds = Set<AnyForm>;
  using prefers = TypesAssigned;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    constexpr double step = 0x1p13;
    if (node.result().dtype() != DType::Float32) return decline();
    const Int side = node.is<Mul>() && is_constant(node.operand(0)) ? 0 : 1;
    const double number = constant_number(node.operand(side)).value_or(1), size = std::abs(number);
    const bool fits = size >= detail::least_normal_half && size <= highest_of(DType::Float16);
    if (fits || !std::isnormal(size)) return decline();

    // The power of two comes first. It is exact, and goes the same way as the rest, so nothing overflows early.
    const double part = size > 1 ? step : 1 / step;
    const Value x = node.operand(1 - side);
    const Value rest =
        b.constant(Tensor::of_scalar(number / part, DType::Float32).expanded(fixed(node.operand(side).shape())));
    return b.rebuild(node, {mul(b, x, node.is<Mul>() ? part : 1 / part), rest});
  }
};

}  // namespace lowering

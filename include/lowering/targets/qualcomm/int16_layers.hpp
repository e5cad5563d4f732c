// Three int16 operators that the NPU lacks, in forms that it has.
#pragma once

#include <lowering/eval/interpreter.hpp>

#include "../../../passes/shared/scales.hpp"

namespace lowering {

/// A depthwise convolution, an absolute value or a minimum of int16.
struct Int16BeyondHexagon : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (!is_any<NhwcDepthwiseConv2d, Abs, Minimum>(node)) return false;
    return node.result().type().quantization && node.result().type().storage() == DType::Int16;
  }
};

/// The first is a convolution with a group for each channel, the second is max(x, -x), and the third is -max(-x, -y).
struct RespellInt16 {
  using matches = Set<Int16BeyondHexagon>;
  using emits = Set<NhwcConv2d, Maximum, Mul>;
  using prefers = TypesAssigned;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Guard;

  Value operator()(const Node& node, Builder<emits> b) const {
    const SharedQuantization& q = node.result().type().quantization;
    if (node.is<NhwcDepthwiseConv2d>()) {
      NhwcConv2dArgs grouped = *Match<NhwcDepthwiseConv2d>(node);
      grouped.weight = detail::permuted_constant(b, Match<Constant>(grouped.weight.node()), {3, 1, 2, 0});
      return b.make<NhwcConv2d>(grouped, q);
    }
    const Value negative = times(b, node.operand(0), -1, q);
    if (node.is<Abs>()) return b.make<Maximum>({negative, times(b, node.operand(0), 1, q)}, q);
    return times(b, b.make<Maximum>({negative, times(b, node.operand(1), -1, q)}, q), -1, q);
  }

 private:
  static Value times(Builder<emits> b, Value x, double sign, const SharedQuantization& q) {
    if (is_constant(x)) {
      const Tensor values = detail::load_constant(x.node());
      return quantized_constant(b, detail::map_reals(values, [&](double each) { return each * sign; }), q);
    }
    const SharedQuantization exact = share({DType::Int16, {0x1p-14}, {0}});
    return b.make<Mul>({x, quantized_constant(b, Tensor::of_scalar(sign, DType::Float32), exact)}, q);
  }
};

LOWERING_PASSES(RespellInt16)

}  // namespace lowering

// Two int16 operators that the NPU lacks, in forms that it has.
#pragma once

#include "../../../passes/shared/scales.hpp"

namespace lowering {

/// A depthwise convolution or an absolute value of int16.
struct Int16BeyondHexagon : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (!is_any<NhwcDepthwiseConv2d, Abs>(node)) return false;
    return node.result().type().quantization && node.result().type().storage() == DType::Int16;
  }
};

/// The first is a convolution with a group for each channel, and the second is max(x, -x).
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
    const auto times = [&](double sign) {
      const SharedQuantization exact = share({DType::Int16, {0x1p-14}, {0}});
      return b.make<Mul>({node.operand(0), quantized_constant(b, Tensor::of_scalar(sign, DType::Float32), exact)}, q);
    };
    const Value kept = times(1);
    return b.make<Maximum>({kept, times(-1)}, q);
  }
};

LOWERING_PASSES(RespellInt16)

}  // namespace lowering

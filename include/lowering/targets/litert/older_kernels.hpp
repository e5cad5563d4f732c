// Forms that earlier releases of LiteRT load and compute wrongly. An app keeps its runtime for years, so they are never
// written.
#pragma once

#include "../../../ops/scaled_integers.hpp"
#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// Up to LiteRT 1.0, the int16 kernel takes any input for a matrix.
struct BatchedInt16Linear : Form<Linear> {
  static bool matches(Match<Linear> layer) {
    return layer->input.rank() != 2 && layer.result().type().storage() == DType::Int16;
  }
};

/// Up to LiteRT 2.3, the kernel for int4 in blocks skips its activation. XNNPACK fuses one that follows.
struct ClampedInt4Linear : Form<DynamicLinear> {
  static bool matches(Match<DynamicLinear> layer) {
    return layer->weight.dtype() == DType::Int4 && layer->bounds != Range{};
  }
};

/// From LiteRT 1.1 to 1.3, XNNPACK reads the bias of a convolution as float16 if the weight is.
struct WideBiasOfHalfWeight : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (!is_any<NhwcConvolutions, NhwcTransposeConv2d>(node) || node.operand_count() != 3) return false;
    const auto widened = made_by<WidenWeights>(node.operand(1));
    return widened && (*widened)->self.dtype() == DType::Float16 && unquantized_data(node.operand(2)) != nullptr;
  }
};

/// Gives each of those layers a form that every release computes rightly.
struct SpareOlderKernels {
  using matches = Set<BatchedInt16Linear, ClampedInt4Linear, WideBiasOfHalfWeight>;
  using emits = Set<SameOps, Reshape, Clamp, WidenWeights>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  Values operator()(Match<BatchedInt16Linear> layer, Builder<emits> b) const {
    const Shape& shape = layer->input.shape();
    const Value rows = detail::viewed(b, layer->input, {element_count(shape.first(shape.length() - 1)), shape.back()});
    return detail::redone(b, layer.node(), layer.node().operands().with(0, rows));
  }

  Value operator()(Match<ClampedInt4Linear> layer, Builder<emits> b) const {
    DynamicLinear::Args plain = *layer;
    plain.bounds = {};
    return clamp(b, b.rebuild(layer.node(), layer.node().operands(), plain)[0], layer->bounds);
  }

  Rewrite operator()(const Node& conv, Builder<emits> b) const {
    const LazyTensor& bias = *unquantized_data(conv.operand(2));
    for (const double each : bias.load().reals()) {
      if (std::abs(each) > highest_of(DType::Float16)) return decline();
    }
    const Value widened = b.make<WidenWeights>({b.constant(bias.rounded(DType::Float16))});
    return b.rebuild(conv, conv.operands().with(2, widened));
  }
};

LOWERING_PASSES(SpareOlderKernels)

}  // namespace lowering

// The NPU's compiler folds a quantized ReLU or ReLU6 into its neighbours, and gets the range wrong. It has no ReLU6 of
// int16 at all.
#pragma once

#include "../../../passes/shared/scales.hpp"

namespace lowering {

/// A quantized clamp of its own, or a ReLU6 that is fused into a quantized op.
struct QuantizedClamp : Form<AnyOp> {
  using Fusing = Set<detail::ClampingLayers, ClampedAdd>;

  static Range bounds_of(const Node& node) {
    Range bounds;
    visit_args<Fusing, Clamp>(node, [&](const auto& args) { bounds = args.bounds; });
    return bounds;
  }

  static bool matches(const Node& node) {
    if (!is_any<Fusing, Clamp>(node) || !node.result().type().quantization) return false;
    return node.is<Clamp>() || bounds_of(node).high < infinity;
  }
};

/// Writes a maximum and a minimum, and leaves out each that the range of the type implies.
struct SpellQuantizedClamps {
  using matches = Set<QuantizedClamp>;
  using emits = Set<Maximum, Minimum, SameOps>;
  using prefers = TypesAssigned;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  Value operator()(const Node& node, Builder<emits> b) const {
    const SharedQuantization& q = node.result().type().quantization;
    const Range bounds = QuantizedClamp::bounds_of(node), held = detail::range_of(*q);
    const double half_step = q->scales[0] / 2;
    const auto number = [&](double bound) {
      return quantized_constant(b, Tensor::of_scalar(bound, DType::Float32), q);
    };
    Value x = node.operand(0);
    if (!node.is<Clamp>()) {
      const auto keep_relu = [](auto& args) { args.bounds.high = infinity; };
      x = b.rebuild(node, node.operands(), edited_args<QuantizedClamp::Fusing>(node, keep_relu), q)[0];
    } else if (held.low < bounds.low - half_step) {
      x = b.make<Maximum>({x, number(bounds.low)}, q);
    }
    return held.high > bounds.high + half_step ? b.make<Minimum>({x, number(bounds.high)}, q) : x;
  }
};

LOWERING_PASSES(SpellQuantizedClamps)

}  // namespace lowering

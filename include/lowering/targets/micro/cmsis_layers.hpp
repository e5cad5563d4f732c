// Boards with an Arm core run TFLite Micro with CMSIS-NN, whose fully connected kernel takes less than the reference
// one.
#pragma once

#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// A linear layer on a vector, or one of int16 with a scale for each channel.
struct LinearBeyondCmsis : Form<Linear> {
  static bool has_wide_channels(Match<Linear> layer) {
    const SharedQuantization& q = layer->weight.type().quantization;
    return q && !q->per_tensor() && layer.result().type().storage() == DType::Int16;
  }

  static bool matches(Match<Linear> layer) { return layer->input.rank() == 1 || has_wide_channels(layer); }
};

/// The first gets a batch of one. The second becomes a 1 x 1 convolution, which keeps its scales.
struct FitLinearToCmsis {
  using matches = Set<LinearBeyondCmsis>;
  using emits = Set<NhwcConv2d, Reshape, SameOps>;
  using prefers = TypesAssigned;
  using undone_by = Set<SimplifyMovement, SimplifyProducts>;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<Linear> layer, Builder<emits> b) const {
    const Node& node = layer.node();
    if (!LinearBeyondCmsis::has_wide_channels(layer))
      return detail::redone(b, node, node.operands().with(0, detail::viewed_at_rank(b, layer->input, 2)))[0];
    const auto& [data, scales] = *Match<Constant>(layer->weight.node());
    const Int outputs = data.shape()[0], inputs = data.shape()[1];
    const Value image =
        detail::viewed(b, layer->input, {1, 1, element_count(layer->input.shape()).fixed() / inputs, inputs});
    const Value filters = b.constant(data.reshaped({outputs, 1, 1, inputs}), scales);
    const Value bias = layer->bias ? *layer->bias : zeros_for(b, layer);
    const NhwcConv2dArgs args{.input = image, .weight = filters, .bias = bias, .bounds = layer->bounds};
    return detail::viewed(b, b.make<NhwcConv2d>(args, node.result().type().quantization), node.result().shape());
  }

 private:
  /// LiteRT's convolution needs a bias, and the file is to run there too.
  static Value zeros_for(Builder<emits> b, Match<Linear> layer) {
    Quantization q = *layer->weight.type().quantization;
    q.storage = DType::Int64;
    for (double& scale : q.scales) scale *= layer->input.type().quantization->scales[0];
    return b.constant(Tensor(DType::Int64, {q.scales.length()}), share(q));
  }
};

LOWERING_PASSES(FitLinearToCmsis)

}  // namespace lowering

// A layer with an int8 weight, whose input is marked to be float, rounds that input as it runs.
#pragma once

#include "dynamic_layers.hpp"
#include "layer_schemes.hpp"

namespace lowering {

struct MakeLayersDynamic {
  using emits = Set<DynamicLinear, DynamicConv2d>;
  using only_for = Set<DynamicLinear>;
  using prefers = Set<CalibratedToAccuracy>;
  using establishes = Set<FloatLayersDynamic>;

  LayerSchemes layers = {};  ///< those that a pattern matches are left alone

  PassResult operator()(Graph& graph) const {
    bool changed = false;
    for (const Node* layer : graph.nodes_of<Linear>() + graph.nodes_of<NhwcConv2d>()) {
      const auto mark = made_by<FakeQuantize>(layer->operand(0));
      if (mark && !(*mark)->quantization && !detail::scheme_of(*layer, layers))
        changed |= detail::make_dynamic(*layer, graph);
    }
    return {changed};
  }
};

}  // namespace lowering

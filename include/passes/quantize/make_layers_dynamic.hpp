#pragma once

#include <lowering/calibration/dynamic_layers.hpp>
#include <lowering/calibration/plan.hpp>

#include "../shared/layer_schemes.hpp"

namespace lowering {

/// A layer with an int8 weight, whose input is marked to be float, rounds that input as it runs.
struct MakeLayersDynamic {
  using emits = Set<DynamicLinear, DynamicConv2d>;
  using only_for = Set<DynamicLinear>;
  using prefers = Ran<CalibrateToAccuracy>;

  LayerSchemes layers = {};  ///< those that a pattern matches are left alone

  static bool is_wanted(const Setup& setup) {
    return detail::searches_for_accuracy(setup) && detail::ladder_of(setup).contains(Scheme::DynamicInt8);
  }

  void set_up(const Setup& setup) { layers = setup.options.layers; }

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

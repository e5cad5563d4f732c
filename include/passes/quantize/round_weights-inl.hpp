// Chooses the layers to fit, and rounds their weights.
#pragma once

#include <lowering/calibration/fitted_weights.hpp>

#include "round_weights.hpp"

namespace lowering {

namespace detail {

inline Int output_axis(const Node& layer) { return weight_channel_axis(layer).value_or(0); }

inline Values float_constants(const Graph& graph) {
  Values found;
  for (const Node* node : graph.nodes_of<Constant>()) {
    if (unquantized_data(node->result()) != nullptr) found.push_back(node->result());
  }
  return found;
}

/// The bias must fit the accumulator at any scale that the input, which comes to `reach`, may get.
inline RoundedWeight nearest_weight(const Node& layer, double reach, bool by_channel) {
  const LazyTensor& weight = *unquantized_data(layer.operand(1));
  Reals least_scales = layer.operand_count() > 2 ? unquantized_data(layer.operand(2))->load().reals()
                                                 : Reals::filled(weight.shape()[output_axis(layer)], 0);
  for (double& each : least_scales) each = std::abs(each) / reach / 0x1p18;
  return rounded_for_kernel(weight, output_axis(layer), least_scales, by_channel);
}

}  // namespace detail

LOWERING_INLINE PassResult RoundWeights::run_on_program(Graph& graph) const {
  detail::separate_biases(graph);
  Nodes chosen = detail::layers_to_fit(detail::float_constants(graph));
  chosen.erase_if([&](const Node* layer) {
    const bool has_constant_bias = layer->operand_count() < 3 || unquantized_data(layer->operand(2)) != nullptr;
    return !has_constant_bias ||
           detail::storage_for(*layer, layers, detail::SchemeKind::Calibrated, DType::Int8) == DType::Float32;
  });
  if (chosen.empty()) return {};
  const detail::LayerInputs inputs(graph, samples.fitted(), chosen);
  chosen.erase_if([&](const Node* layer) { return inputs.of(*layer) == nullptr || inputs.of(*layer)->reach() == 0; });

  List<detail::WeightRounding> roundings;
  for (const Node* layer : chosen)
    roundings.push_back({layer->operand(1), detail::nearest_weight(*layer, inputs.of(*layer)->reach(), by_channel)});
  detail::fit_weights(graph, roundings, inputs, detail::threads_for(samples));
  for (Int i = 0; i < chosen.length(); ++i) {
    const Builder<emits> b(graph, chosen[i]->source());
    const auto& [weight, rounded] = roundings[i];
    detail::replace_weight(graph, weight, detail::quantized_weight(b, rounded, detail::output_axis(*chosen[i])));
  }
  return {!chosen.empty()};
}

}  // namespace lowering

#pragma once

#include "../../lowering/calibration/fitted_weights.hpp"
#include "../../lowering/calibration/plan.hpp"
#include "../shared/layer_schemes.hpp"

namespace lowering {

/// Gives the layers that will run on integers int8 weights, fitted to the samples: rounded with error feedback, and
/// with biases that make up for what is left. Without this pass, AssignQuantizedTypes rounds each element to the
/// nearest.
struct RoundWeights {
  using emits = Set<SameOps>;
  using never_adds = Set<AnyForm>;
  using prefers =
      Set<Gone<Conv2d, Linear, ConvolutionWithoutBias>, Ran<FoldIntoWeights, FoldConstants, EqualizeChannels>>;

  Samples samples;
  LayerSchemes layers = {};  ///< those of another scheme than Int8 and Int16 are left alone
  bool by_channel = true;    ///< or with one scale for a whole weight

  static bool is_wanted(const Setup& setup) { return setup.calibrates() && !detail::searches_for_accuracy(setup); }

  void set_up(const Setup& setup) {
    *this = {setup.options.samples, setup.options.layers, setup.integers().kernels.scales_by_channel};
  }

  PassResult run_on_program(Graph& graph) const {
    detail::separate_biases(graph);
    Nodes chosen = detail::layers_to_fit(float_constants(graph));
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
      roundings.push_back({layer->operand(1), nearest(*layer, inputs.of(*layer)->reach())});
    detail::fit_weights(graph, roundings, inputs, detail::threads_for(samples));
    for (Int i = 0; i < chosen.length(); ++i) {
      const Builder<emits> b(graph, chosen[i]->source());
      const auto& [weight, rounded] = roundings[i];
      detail::replace_weight(graph, weight, detail::quantized_weight(b, rounded, channel_axis(*chosen[i])));
    }
    return {!chosen.empty()};
  }

 private:
  static Int channel_axis(const Node& layer) { return detail::weight_channel_axis(layer).value_or(0); }

  static Values float_constants(const Graph& graph) {
    Values found;
    for (const Node* node : graph.nodes_of<Constant>()) {
      if (unquantized_data(node->result()) != nullptr) found.push_back(node->result());
    }
    return found;
  }

  /// The bias must fit the accumulator at any scale that the input, which comes to `reach`, may get.
  detail::RoundedWeight nearest(const Node& layer, double reach) const {
    const LazyTensor& weight = *unquantized_data(layer.operand(1));
    Reals least_scales = layer.operand_count() > 2 ? unquantized_data(layer.operand(2))->load().reals()
                                                   : Reals::filled(weight.shape()[channel_axis(layer)], 0);
    for (double& each : least_scales) each = std::abs(each) / reach / 0x1p18;
    return detail::rounded_for_kernel(weight, channel_axis(layer), least_scales, by_channel);
  }
};

}  // namespace lowering

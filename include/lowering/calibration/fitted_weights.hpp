// Chooses a weight's integers, and corrects its layer's bias, so that the layer's results on the samples change least.
#pragma once

#include "error_feedback.hpp"

namespace lowering::detail {

/// A float weight, and what it is to become.
struct WeightRounding {
  Value weight;
  RoundedWeight rounded;
};

inline void replace_weight(Graph& graph, Value old, Value replacement) {
  graph.replace(old, replacement);
  graph.erase_if_unused(old.node());
}

/// The one Linear or convolution that reads the weight. Null if anything else reads it too.
inline const Node* only_layer_of(Value weight) {
  if (weight.use_count() != 1 || weight.node().users().empty()) return nullptr;
  const Node* layer = weight.node().users()[0];
  const bool takes_it = is_any<Linear, NhwcConvolutions>(*layer) && layer->operand(1) == weight;
  return takes_it && weight.dtype() == DType::Float32 && element_count(weight.shape()) != 0 ? layer : nullptr;
}

inline bool has_own_bias(const Node& layer) {
  return layer.operand_count() > 2 && unquantized_data(layer.operand(2)) != nullptr &&
         layer.operand(2).use_count() == 1;
}

/// Equal biases, as those of zeros are, have been merged into one. Each layer needs its own to have it corrected.
inline void separate_biases(Graph& graph) {
  for (const Node* layer : graph.order()) {
    if (!is_any<Linear, NhwcConvolutions>(*layer) || layer->operand_count() < 3 || has_own_bias(*layer)) continue;
    const LazyTensor* bias = unquantized_data(layer->operand(2));
    if (bias == nullptr) continue;
    const Builder<SameOps> b(graph, layer->source());
    graph.replace(layer->result(), b.rebuild(*layer, layer->operands().with(2, b.constant(*bias)))[0]);
    graph.erase_if_unused(*layer);
  }
}

/// How much of the measured means is more than chance, from 0 to 1.
inline double trust_in_means(const RowSums& sums) {
  double squares = 0, variances = 0;
  for (Int i = 0; i < sums.columns(); ++i) {
    squares += std::pow(sums.mean(i), 2);
    variances += sums.mean_square(i) - std::pow(sums.mean(i), 2);
  }
  return squares > 0 && sums.count() > 1 ? std::clamp(1 - variances / (sums.count() - 1) / squares, 0.0, 1.0) : 0;
}

/// The bias, with what rounding the weight takes from the mean of each output.
inline Tensor corrected_bias(const Node& layer, const RoundedWeight& rounded, const RowSums& sums) {
  const auto by_output = [&](const LazyTensor& weight) {
    return floats_of(layer.is<NhwcDepthwiseConv2d>() ? weight.permuted({3, 1, 2, 0}) : weight);
  };
  Tensor bias = unquantized_data(layer.operand(2))->load();
  const Floats exact = by_output(*unquantized_data(layer.operand(1))), integers = by_output(rounded.integers);
  const Floats scales = floats_of(rounded.scales);
  const Int length = exact.length() / bias.count(), run = exact.length() / scales.length();
  const Int groups = sums.columns() / length, channels = layer.operand(0).size(-1).fixed(), inputs = channels / groups;
  const double trust = trust_in_means(sums);
  Reals means;  // by group, then as in a row of the weight
  for (Int i = 0; i < sums.columns(); ++i)
    means.push_back(sums.mean(i % length / inputs * channels + i / length * inputs + i % inputs));
  for (Int output = 0; output < bias.count(); ++output) {
    const double* const mean = &means[output / (bias.count() / groups) * length];
    double lost = 0;
    for (Int i = 0, place = output * length; i < length; ++i, ++place)
      lost += (exact[place] - integers[place] * scales[place / run]) * mean[i];
    bias.set_real(output, bias.real(output) + trust * lost);
  }
  return bias;
}

inline LazyTensor integers_by_feedback(const Node& layer, const RoundedWeight& nearest, const RowSums& sums) {
  const LazyTensor& data = *unquantized_data(layer.operand(1));
  const DType storage = nearest.integers.dtype();
  const bool is_in_blocks = nearest.scales.count() > data.shape()[0];
  const Grid grid{floats_of(nearest.scales),
                  {is_in_blocks ? lowest_of(storage) : -highest_of(storage), highest_of(storage)}};
  const FloatMatrix weight(floats_of(data), data.shape()[0]);
  Tensor integers(DType::Int8, data.shape());
  Int first = 0;
  for (const FloatMatrix& products : sums.products()) {
    round_with_feedback(weight, grid, feedback_for(sums, products, first, has_own_bias(layer)), integers);
    first += products.rows();
  }
  return storage == DType::Int8 ? LazyTensor(integers) : LazyTensor(integers).rounded(storage);
}

inline Nodes layers_to_fit(const Values& weights) {
  Nodes layers;
  for (const Value weight : weights) {
    if (const Node* layer = only_layer_of(weight)) layers.push_back(layer);
  }
  return layers;
}

/// Improves the integers of `roundings`, which are the nearest ones, and replaces biases in the graph.
inline void fit_weights(Graph& graph, List<WeightRounding>& roundings, const LayerInputs& inputs, Int threads) {
  auto biases = List<std::optional<Tensor>>::of_length(roundings.length());
  in_parallel(roundings.length(), threads, [&](Int i, Int /*worker*/) {
    auto& [weight, rounded] = roundings[i];
    const Node* layer = only_layer_of(weight);
    const RowSums* sums = layer != nullptr ? inputs.of(*layer) : nullptr;
    if (sums == nullptr) return;
    if (is_dense_layer(*layer)) rounded.integers = integers_by_feedback(*layer, rounded, *sums);
    if (has_own_bias(*layer)) biases[i] = corrected_bias(*layer, rounded, *sums);
  });
  for (Int i = 0; i < roundings.length(); ++i) {
    const std::optional<Tensor>& corrected = biases[i];
    if (!corrected) continue;
    const Value bias = only_layer_of(roundings[i].weight)->operand(2);
    replace_weight(graph, bias, Builder<Set<>>(graph, bias.node().source()).constant(*corrected));
  }
}

/// The same, for a pass that has chosen its scales without the samples. With no samples, it does nothing.
inline void fit_weights(Graph& graph, List<WeightRounding>& roundings, const Samples& samples) {
  Values weights;
  for (const WeightRounding& each : roundings) weights.push_back(each.weight);
  const Nodes layers = samples.empty() ? Nodes{} : layers_to_fit(weights);
  if (!layers.empty())
    fit_weights(graph, roundings, LayerInputs(graph, samples.fitted(), layers), threads_for(samples));
}

}  // namespace lowering::detail

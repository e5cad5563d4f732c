// Chooses the weights to round, and puts the rounded ones in their places.
#pragma once

#include <lowering/calibration/fitted_weights.hpp>
#include <lowering/calibration/stored_weights.hpp>
#include <lowering/calibration/weights_to_accuracy.hpp>

#include "quantize_weights.hpp"

namespace lowering {

namespace detail {

/// The work of both passes below. `kind` is Weights or Dynamic.
class WeightQuantizer {
 public:
  WeightQuantizer(SchemeKind kind, WeightOptions options) : kind_(kind), options_(std::move(options)) {}

  /// If only some modules have a scheme of this kind, all others are left alone.
  static WeightOptions options_for(SchemeKind kind, const LoweringOptions& options) {
    const std::optional<DType> usual = kind == SchemeKind::Dynamic ? options.dynamic : options.weights;
    const bool searches = usual && !options.activations && !options.samples.empty();
    return {.storage = usual.value_or(DType::Int8),
            .samples = options.samples,
            .layers = usual ? options.layers : options.layers.inserting(0, {"*", Scheme::Float}),
            .min_sqnr = searches ? options.min_sqnr : std::nullopt,
            .spares_ruined = options.min_sqnr.has_value(),
            .block = options.block};
  }

  PassResult run(Graph& graph, LaterPasses later) const {
    if (!options_.min_sqnr) return round_all(graph);
    const auto round = [this](Graph& each, const Samples& some, const LayerSchemes& chosen) {
      return WeightQuantizer(kind_, {options_.storage, some, chosen, {}, false, options_.block}).round_all(each);
    };
    return round_to_accuracy(graph, options_.samples, *options_.min_sqnr, schemes_from_own(), options_.layers, later,
                             round);
  }

 private:
  bool is_dynamic() const { return kind_ == SchemeKind::Dynamic; }
  bool is_in_blocks(const StoredWeight& weight) const { return is_dynamic() && weight.storage == DType::Int4; }

  List<Scheme> schemes_from_own() const {
    using enum Scheme;
    const List<Scheme> all = is_dynamic() ? List<Scheme>{DynamicInt4, DynamicInt8, Float}
                                          : List<Scheme>{WeightsInt4, WeightsInt8, WeightsFloat16, Float};
    return all.from(bits_of(options_.storage) / 8);
  }

  /// The samples are of the whole program, so they cannot serve a subgraph.
  PassResult round_all(Graph& graph) const {
    PassResult result = round_own_weights(graph);
    WeightQuantizer without_samples = *this;
    without_samples.options_.samples = {};
    for (const Subgraph& inner : graph.subgraphs()) result += without_samples.round_all(*inner);
    return result;
  }

  PassResult round_own_weights(Graph& graph) const {
    PassResult result;
    List<WeightRounding> roundings;
    Ints axes;
    for (const StoredWeight& weight : chosen_weights(graph, result.notes)) {
      if (const std::string doubt = doubt_about(weight); !doubt.empty()) {
        result.notes.push_back(text({"not rounded: a table of ", weight.value.shape(), ", since ", doubt}));
        continue;
      }
      result.changed = true;
      if (weight.storage == DType::Float16) {
        replace_weight(graph, weight.value, in_float16(builder_for(graph, weight.value), weight));
        continue;
      }
      roundings.push_back({weight.value, nearest(weight)});
      axes.push_back(weight.axis);
    }
    fit_weights(graph, roundings, options_.samples);
    for (Int i = 0; i < roundings.length(); ++i) store(graph, roundings[i], axes[i]);
    if (is_dynamic()) result.changed |= make_layers_dynamic(graph);
    return result;
  }

  /// Their peaks are found here, since scales go into the file's metadata, which is written before any weight.
  List<StoredWeight> chosen_weights(const Graph& graph, List<std::string>& notes) const {
    using enum DType;
    List<StoredWeight> weights =
        is_dynamic() ? weights_of_dynamic_layers(graph, options_) : weights_of_float_layers(graph, options_);
    if (options_.spares_ruined && options_.samples.empty()) {
      const List<DType> ladder = is_dynamic() ? List<DType>{Int8, Float32} : List<DType>{Int4, Int8, Float16, Float32};
      notes.append(notes_on_spared(widen_ruined(weights, ladder, options_.layers)));
    }
    constexpr Int threads = 2;
    auto workspaces = List<Workspace>::of_length(threads);
    in_parallel(weights.length(), threads, [&](Int i, Int worker) {
      StoredWeight& weight = weights[i];
      if (!is_in_blocks(weight) || weight.is_embedding())
        weight.peaks = channel_peaks(weight.data, weight.axis, workspaces[worker]);
    });
    return weights;
  }

  RoundedWeight nearest(const StoredWeight& weight) const {
    if (is_in_blocks(weight)) return in_int4_blocks(weight.data, options_.block);
    return rounded_by_channel(weight.data, weight.axis, weight.peaks, weight.storage);
  }

  static AnyBuilder builder_for(Graph& graph, Value weight) { return {graph, weight.node().users()[0]->source()}; }

  static Value in_float16(Builder<WidenWeights> b, const StoredWeight& weight) {
    const double peak = weight.peak();
    require(peak <= highest_of(DType::Float16), {"a weight of ", peak, " does not fit in float16; use weights-int8"});
    return b.make<WidenWeights>({b.constant(weight.data.rounded(DType::Float16))});
  }

  void store(Graph& graph, const WeightRounding& rounding, Int axis) const {
    const auto& [weight, rounded] = rounding;
    const AnyBuilder b = builder_for(graph, weight);
    if (!is_dynamic()) return replace_weight(graph, weight, quantized_weight(b, rounded, axis));
    const Value integers = b.constant(rounded.integers.reshaped(fixed(weight.shape())));
    replace_weight(graph, weight, b.make<ScaledIntegers>({integers, b.constant(rounded.scales)}));
  }

  bool make_layers_dynamic(Graph& graph) const {
    bool changed = false;
    for (const Node* weight : graph.nodes_of<ScaledIntegers>()) {
      for (const Node* user : weight->users()) {
        if (!user->is_alive() || !may_be_dynamic_layer_of(*user, weight->result())) continue;
        if (storage_for(*user, options_.layers, kind_, options_.storage) != DType::Float32)
          changed |= make_dynamic(*user, graph);
      }
    }
    return changed;
  }

  SchemeKind kind_;
  WeightOptions options_;
};

}  // namespace detail

LOWERING_INLINE void QuantizeWeights::set_up(const Setup& setup) {
  options = detail::WeightQuantizer::options_for(detail::SchemeKind::Weights, setup.options);
}

LOWERING_INLINE PassResult QuantizeWeights::run_on_program(Graph& graph, LaterPasses later) const {
  return detail::WeightQuantizer(detail::SchemeKind::Weights, options).run(graph, later);
}

LOWERING_INLINE void QuantizeDynamically::set_up(const Setup& setup) {
  options = detail::WeightQuantizer::options_for(detail::SchemeKind::Dynamic, setup.options);
}

LOWERING_INLINE PassResult QuantizeDynamically::run_on_program(Graph& graph, LaterPasses later) const {
  require(options.storage == DType::Int8 || options.storage == DType::Int4,
          {"dynamic quantization is to int8 or int4"});
  require(options.block > 0 && options.block % 32 == 0,
          {"the size of a block is a multiple of 32, not ", options.block});
  return detail::WeightQuantizer(detail::SchemeKind::Dynamic, options).run(graph, later);
}

}  // namespace lowering

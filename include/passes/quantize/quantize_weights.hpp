// Stores the weights of layers, and embedding tables, in fewer bits. The arithmetic stays in float, so it needs no
// samples. With some, the integers are fitted to them.
#pragma once

#include <algorithm>

#include "embeddings.hpp"
#include "fitted_weights.hpp"
#include "rounding_loss.hpp"
#include "weights_to_accuracy.hpp"

namespace lowering {

struct QuantizeWeights {
  using emits = Set<WidenWeights>;
  using prefers = Set<Gone<Conv2d>, ScalesFolded, ConstantsFolded, NoDuplicates>;
  using establishes = Set<WeightsQuantized>;

  DType storage = DType::Int8;  ///< Int8 or Int4, by channel; or Float16
  Samples samples = {};
  LayerSchemes layers = {};             ///< those of another kind of scheme are left alone
  std::optional<double> min_sqnr = {};  ///< dB on the samples, for which modules move to more bits
  bool spares_ruined = true;  ///< whether a weight that rounding would ruin stays wider, unless a pattern names it

  PassResult run_on_program(Graph& graph) const {
    if (min_sqnr) {
      const List<Scheme> ladder{Scheme::WeightsInt4, Scheme::WeightsInt8, Scheme::WeightsFloat16, Scheme::Float};
      const auto round = [this](Graph& each, const Samples& some, const LayerSchemes& chosen) {
        return QuantizeWeights{storage, some, chosen, {}, false}.run_on_program(each);
      };
      return detail::round_to_accuracy(graph, samples, *min_sqnr, ladder.from(bits_of(storage) / 8), layers, round);
    }
    PassResult result = (*this)(graph);
    for (const Subgraph& inner : graph.subgraphs())
      result += QuantizeWeights{storage, {}, layers, {}, spares_ruined}.run_on_program(*inner);
    return result;
  }

  PassResult operator()(Graph& graph) const {
    List<Weight> weights = weights_of(graph);
    PassResult result{false, detail::notes_on_spared(widen_ruined(weights))};
    auto workspaces = List<detail::Workspace>::of_length(threads);
    // The scales go into the file's metadata, and so must be known before any weight is written.
    detail::in_parallel(weights.length(), threads, [&](Int i, Int worker) {
      weights[i].peaks =
          detail::channel_peaks(*unquantized_data(weights[i].value), weights[i].axis, workspaces[worker]);
    });
    List<detail::WeightRounding> roundings;
    Ints axes;
    for (const Weight& weight : weights) {
      const LazyTensor& data = *unquantized_data(weight.value);
      if (const std::string doubt = doubt_about(weight); !doubt.empty()) {
        result.notes.push_back(detail::text({"not rounded: a table of ", weight.value.shape(), ", since ", doubt}));
        continue;
      }
      result.changed = true;
      if (weight.storage == DType::Float16) {
        detail::replace_weight(graph, weight.value, in_float16(builder_for(graph, weight.value), weight));
        continue;
      }
      roundings.push_back({weight.value, detail::rounded_by_channel(data, weight.axis, weight.peaks, weight.storage)});
      axes.push_back(weight.axis);
    }
    detail::fit_weights(graph, roundings, samples);
    for (Int i = 0; i < roundings.length(); ++i) {
      const auto& [weight, rounded] = roundings[i];
      detail::replace_weight(graph, weight, detail::quantized_weight(builder_for(graph, weight), rounded, axes[i]));
    }
    return result;
  }

 private:
  static constexpr Int threads = 2;

  struct Weight {
    Value value;
    Int axis;  // of its channels
    DType storage;
    Reals peaks = {};

    double peak() const { return *std::max_element(peaks.begin(), peaks.end()); }
  };

  List<Weight> weights_of(const Graph& graph) const {
    constexpr Int worth_it = 1024;  // elements
    List<Weight> weights;
    for (const Node* node : graph.nodes_of<Constant>()) {
      const LazyTensor* data = unquantized_data(node->result());
      if (data == nullptr || data->dtype() != DType::Float32 || data->count() < worth_it) continue;
      const std::optional<Int> axis = channel_axis(node->result());
      if (!axis) continue;
      const DType chosen = detail::storage_for(node->users(), layers, detail::SchemeKind::Weights, storage);
      if (chosen != DType::Float32) weights.push_back({node->result(), *axis, chosen});
    }
    return weights;
  }

  /// Returns a reader of each that it has widened. Those that stay in float are taken off the list.
  Nodes widen_ruined(List<Weight>& weights) const {
    if (!spares_ruined || !samples.empty()) return {};
    Nodes readers;
    for (Weight& weight : weights) {
      const Node* reader = weight.value.node().users()[0];
      if (detail::scheme_of(*reader, layers)) continue;
      const DType asked = weight.storage;
      for (const DType wider : {DType::Int8, DType::Float16, DType::Float32}) {
        if (bits_of(wider) <= bits_of(weight.storage)) continue;
        if (!detail::is_ruined_by(weight.storage, *unquantized_data(weight.value), weight.axis)) break;
        weight.storage = wider;
      }
      if (weight.storage != asked) readers.push_back(reader);
    }
    weights.erase_if([](const Weight& weight) { return weight.storage == DType::Float32; });
    return readers;
  }

  static std::optional<Int> channel_axis(Value weight) {
    for (const Node* user : weight.node().users()) {
      if (user->is<Gather>() && weight.rank() == 2) return Match<Gather>(*user)->dim;
      if (detail::weight_channel_axis(*user) && user->operand(1) == weight) return detail::weight_channel_axis(*user);
    }
    return std::nullopt;
  }

  /// Empty if it is a layer's weight, or an embedding to all that index it.
  static std::string doubt_about(const Weight& weight) {
    Nodes lookups = weight.value.node().users();
    const auto is_its_layer = [&](const Node* user) {
      return detail::weight_channel_axis(*user) && user->operand(1) == weight.value;
    };
    if (std::any_of(lookups.begin(), lookups.end(), is_its_layer)) return {};
    lookups.erase_if([](const Node* user) { return !user->is<Gather>(); });
    for (const Node* lookup : lookups) {
      std::string doubt = detail::doubt_about_embedding(Match<Gather>(*lookup), weight.peak());
      if (!doubt.empty()) return doubt;
    }
    return {};
  }

  static Builder<emits> builder_for(Graph& graph, Value weight) { return {graph, weight.node().users()[0]->source()}; }

  static Value in_float16(Builder<emits> b, const Weight& weight) {
    const double peak = weight.peak();
    require(peak <= highest_of(DType::Float16), {"a weight of ", peak, " does not fit in float16; use weights-int8"});
    return b.make<WidenWeights>({b.constant(unquantized_data(weight.value)->rounded(DType::Float16))});
  }
};

}  // namespace lowering

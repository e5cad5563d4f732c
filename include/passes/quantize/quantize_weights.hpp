// Stores the weights of layers, and embedding tables, in fewer bits. The arithmetic stays in float, so it needs no
// samples.
#pragma once

#include <algorithm>

#include "../../lowering/support/parallel.hpp"
#include "../shared/scales.hpp"
#include "embeddings.hpp"

namespace lowering {

struct QuantizeWeights {
  using emits = Set<WidenWeights>;
  using prefers = Set<Gone<Conv2d>, ScalesFolded, ConstantsFolded, NoDuplicates>;
  using establishes = Set<WeightsQuantized>;

  DType storage = DType::Int8;  ///< Int8 or Int4, by channel; or Float16

  PassResult operator()(Graph& graph) const {
    List<Weight> weights = weights_of(graph);
    auto workspaces = List<detail::Workspace>::of_length(threads);
    // The scales go into the file's metadata, and so must be known before any weight is written.
    detail::in_parallel(weights.length(), threads, [&](Int i, Int worker) {
      weights[i].peaks =
          detail::channel_peaks(*unquantized_data(weights[i].value), weights[i].axis, workspaces[worker]);
    });
    PassResult result;
    for (const Weight& weight : weights) {
      const Node& node = weight.value.node();
      if (const std::string doubt = doubt_about(weight); !doubt.empty()) {
        result.notes.push_back(detail::text({"not rounded: a table of ", weight.value.shape(), ", since ", doubt}));
        continue;
      }
      graph.replace(weight.value, smaller(Builder<emits>(graph, node.users()[0]->source()), weight));
      graph.erase_if_unused(node);
      result.changed = true;
    }
    return result;
  }

 private:
  static constexpr Int threads = 2;

  struct Weight {
    Value value;
    Int axis;  // of its channels
    Reals peaks = {};

    double peak() const { return *std::max_element(peaks.begin(), peaks.end()); }
  };

  static List<Weight> weights_of(const Graph& graph) {
    constexpr Int worth_it = 1024;  // elements
    List<Weight> weights;
    for (const Node* node : graph.nodes_of<Constant>()) {
      const LazyTensor* data = unquantized_data(node->result());
      if (data == nullptr || data->dtype() != DType::Float32 || data->count() < worth_it) continue;
      if (const std::optional<Int> axis = channel_axis(node->result())) weights.push_back({node->result(), *axis});
    }
    return weights;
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

  Value smaller(Builder<emits> b, const Weight& weight) const {
    const LazyTensor& data = *unquantized_data(weight.value);
    if (storage != DType::Float16) return detail::quantized_weight(b, data, weight.axis, weight.peaks, storage);
    const double peak = weight.peak();
    require(peak <= highest_of(storage), {"a weight of ", peak, " does not fit in float16; use weights-int8"});
    return b.make<WidenWeights>({b.constant(data.rounded(storage))});
  }
};

}  // namespace lowering

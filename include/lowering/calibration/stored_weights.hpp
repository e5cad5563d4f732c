// Finds the weights that a scheme can store in fewer bits, and chooses how many bits each gets.
#pragma once

#include "delicate_nodes.hpp"
#include "dynamic_layers.hpp"
#include "rounding_loss.hpp"
#include "sensitive_weights.hpp"
#include "weight_options.hpp"

namespace lowering::detail {

struct StoredWeight {
  Value value;
  LazyTensor data;  // with the experts of a mixture joined into one matrix
  Int axis = 0;     // of its channels
  Nodes layers = {}, lookups = {};
  DType storage = DType::Int8;
  Reals peaks = {};  // by channel

  const Node& first_reader() const { return *(layers + lookups)[0]; }
  bool is_embedding() const { return value.rank() == 2 && !lookups.empty(); }
  double peak() const { return *std::max_element(peaks.begin(), peaks.end()); }
};

inline List<StoredWeight> float_constants_from(const Graph& graph, Int fewest_elements) {
  List<StoredWeight> weights;
  for (const Node* node : graph.nodes_of<Constant>()) {
    const LazyTensor* data = unquantized_data(node->result());
    if (data != nullptr && data->dtype() == DType::Float32 && data->count() >= fewest_elements)
      weights.push_back({node->result(), *data});
  }
  return weights;
}

/// The weights of layers that go on computing in float, and embedding tables.
inline List<StoredWeight> weights_of_float_layers(const Graph& graph, const WeightOptions& options) {
  List<StoredWeight> weights;
  for (StoredWeight& weight : float_constants_from(graph, 1024)) {
    const Nodes users = weight.value.node().users();
    for (const Node* user : users) {
      const bool is_lookup = user->is<Gather>() && weight.value.rank() == 2;
      if (!is_lookup && (!weight_channel_axis(*user) || user->operand(1) != weight.value)) continue;
      if (weight.layers.empty() && weight.lookups.empty())
        weight.axis = is_lookup ? Match<Gather>(*user)->dim : weight_channel_axis(*user).value_or(0);
      (is_lookup ? weight.lookups : weight.layers).push_back(user);
    }
    if (weight.layers.empty() && weight.lookups.empty()) continue;
    weight.storage = storage_for(users, options.layers, SchemeKind::Weights, options.storage);
    if (weight.storage != DType::Float32) weights.push_back(weight);
  }
  return weights;
}

/// A depthwise kernel is left out, since it is a sliver of a network and the part that bears rounding worst.
inline bool may_be_dynamic_layer_of(const Node& user, Value weight) {
  return is_any<Linear, NhwcConv2d, NhwcTransposeConv2d>(user) && user.operand(1) == weight;
}

/// Whether it picks rows of an embedding, or the matrices of the experts that were chosen.
inline bool is_lookup_in(const Node& user, Value table) {
  if (!user.is<Gather>() || Match<Gather>(user)->dim != 0) return false;
  const Nodes readers = user.users();
  const auto multiplies = [](const Node* reader) { return reader->is<MatMul>(); };
  return table.rank() == 2 || (table.rank() == 3 && !readers.empty() && ranges::all_of(readers, multiplies));
}

/// The sensitive weights stay in int8, unless that leaves next to nothing for int4, or the user has named them.
inline void keep_sensitive_in_int8(List<StoredWeight>& weights, const WeightOptions& options) {
  if (ranges::none_of(weights, [](const StoredWeight& weight) { return weight.storage == DType::Int4; })) return;
  const bool has_embedding = ranges::any_of(weights, [](const StoredWeight& weight) { return weight.is_embedding(); });
  const auto is_delicate = [&](const Node* layer) {
    return reads_a_gated_product(*layer) || gives_attention_values(*layer) ||
           (has_embedding && gives_an_output(*layer));
  };
  List<StoredWeight*> sensitive;
  Int all = 0, spared = 0;
  for (StoredWeight& weight : weights) {
    const Ints& shape = weight.data.shape();
    const bool has_blocks = weight.storage == DType::Int4 && shape.size() == 2 && shape[1] % options.block == 0;
    if (!has_blocks || !bears_int4_blocks(weight.data, options.block)) weight.storage = DType::Int8;
    all += weight.data.count();
    if (scheme_of(weight.first_reader(), options.layers)) continue;
    if (!weight.is_embedding() && !ranges::any_of(weight.layers, is_delicate)) continue;
    sensitive.push_back(&weight);
    spared += weight.data.count();
  }
  if (4 * spared > 3 * all) return;
  for (StoredWeight* weight : sensitive) weight->storage = DType::Int8;
}

/// The weights of layers that can round their inputs as they run, and the tables that are looked up by rows.
inline List<StoredWeight> weights_of_dynamic_layers(const Graph& graph, const WeightOptions& options) {
  const Nodes on_powers = layers_on_powers(graph);
  List<StoredWeight> weights;
  for (StoredWeight& weight : float_constants_from(graph, fewest_dynamic_weights)) {
    for (const Node* user : weight.value.node().users()) {
      if (may_be_dynamic_layer_of(*user, weight.value) && !on_powers.contains(user)) weight.layers.push_back(user);
      if (is_lookup_in(*user, weight.value)) weight.lookups.push_back(user);
    }
    if (weight.layers.empty() && weight.lookups.empty()) continue;
    weight.storage = storage_for(weight.layers + weight.lookups, options.layers, SchemeKind::Dynamic, options.storage);
    const Ints shape = weight.data.shape();
    if (shape.length() == 3) weight.data = weight.data.reshaped({shape[0] * shape[1], shape[2]});
    if (weight.storage != DType::Float32) weights.push_back(weight);
  }
  keep_sensitive_in_int8(weights, options);
  return weights;
}

/// Moves each weight up `ladder` while rounding would ruin it, and drops those that reach float32. Returns a reader of
/// each that has moved.
inline Nodes widen_ruined(List<StoredWeight>& weights, const List<DType>& ladder, const LayerSchemes& decided) {
  Nodes readers;
  for (StoredWeight& weight : weights) {
    if (!ladder.contains(weight.storage) || scheme_of(weight.first_reader(), decided)) continue;
    const DType asked = weight.storage;
    while (weight.storage != DType::Float32 && is_ruined_by(weight.storage, weight.data, weight.axis))
      weight.storage = ladder[ladder.index_of(weight.storage) + 1];
    if (weight.storage != asked) readers.push_back(&weight.first_reader());
  }
  weights.erase_if([](const StoredWeight& weight) { return weight.storage == DType::Float32; });
  return readers;
}

/// Why a table may be no embedding, and so must stay exact. Empty for the weight of a layer.
inline std::string doubt_about(const StoredWeight& weight) {
  if (!weight.layers.empty() || !weight.is_embedding()) return {};
  for (const Node* lookup : weight.lookups) {
    std::string doubt = doubt_about_embedding(Match<Gather>(*lookup), weight.peak());
    if (!doubt.empty()) return doubt;
  }
  return {};
}

}  // namespace lowering::detail

// Finds where a factor on each channel can be put on a tensor, and be taken off again by those who read it.
#pragma once

#include "precisions.hpp"

namespace lowering::detail {

inline bool commutes_with_a_factor(Range bounds) { return bounds == Range{} || bounds == Range{0, infinity}; }

/// Whether a positive factor on each channel of its operand comes out on the same channel of its result.
inline bool keeps_channels(const Node& node) {
  if (const auto* pool = node.args_if<NhwcPool2dArgs>()) return commutes_with_a_factor(pool->bounds);
  if (node.is<Clamp>()) return commutes_with_a_factor(Match<Clamp>(node)->bounds);
  if (!is_any<Reshape, Pad, MeanDim>(node) || node.operand(0).rank() == 0 || node.result().rank() == 0) return false;
  if (node.is<Pad>()) return Match<Pad>(node)->value.is(0) && all_are(Match<Pad>(node)->sides().last(2), 0);
  if (node.is<MeanDim>()) return !Match<MeanDim>(node)->dim.contains(node.operand(0).rank() - 1);
  return node.operand(0).size(-1) == node.result().size(-1);
}

inline bool has_float_weights(const Node& node) {
  if (!is_any<Linear, NhwcConvolutions>(node) || element_count(node.operand(1).shape()) == 0) return false;
  const Values weights = node.operands().from(1);
  const auto is_own = [](Value x) { return unquantized_data(x) != nullptr && x.dtype() == DType::Float32; };
  return weights[0].use_count() == 1 && std::all_of(weights.begin(), weights.end(), is_own);
}

/// Whether the last axis of its weight runs along the channels of its input.
inline bool can_absorb_input_factors(const Node& node) {
  return has_float_weights(node) && node.operand(1).size(-1) == node.operand(0).size(-1);
}

inline Range bounds_of(const Node& layer) {
  return layer.is<Linear>() ? layer.args<LinearArgs>().bounds : layer.args<NhwcConv2dArgs>().bounds;
}

/// Which operand of an Add or a Mul is a small constant.
inline std::optional<Int> constant_side(const Node& node) {
  for (const Int side : {1, 0}) {
    const LazyTensor* data = unquantized_data(node.operand(side));
    if (data != nullptr && data->count() <= small_constant) return side;
  }
  return std::nullopt;
}

/// The nodes whose constants take a factor on each channel of `x`. Empty if there are none.
inline Nodes absorbers_before(Value x) {
  const Node& node = x.node();
  if (has_float_weights(node)) return commutes_with_a_factor(bounds_of(node)) ? Nodes{&node} : Nodes{};
  const std::optional<Int> side = is_any<Add, Mul>(node) ? constant_side(node) : std::nullopt;
  if (!side) return {};
  if (node.is<Mul>()) return {&node};
  const Value term = node.operand(1 - *side);
  const Nodes earlier =
      term.use_count() == 1 && term.shape() == x.shape() && term.node().is<Mul>() ? absorbers_before(term) : Nodes{};
  return earlier.empty() ? earlier : earlier + Nodes{&node};
}

/// A residual connection: the same factors on both terms come out on the result.
inline bool joins_like_tensors(const Node& node) {
  if (!is_any<Add, ClampedAdd>(node) || is_constant(node.operand(0)) || is_constant(node.operand(1))) return false;
  if (node.is<ClampedAdd>() && !commutes_with_a_factor(Match<ClampedAdd>(node)->bounds)) return false;
  return node.operand(0).shape() == node.operand(1).shape();
}

/// Values that take the same factors, and the layers that read them.
struct ChannelEdge {
  Values values;  ///< those that tell what the factors should be
  Nodes layers = {};
  Nodes absorbers = {};  ///< whose constants can put the factors on. Empty if that needs an op of its own.
};

/// All values that must take the same factors as `x`, through residual connections and ops that keep channels.
inline Values tied_to(Value x) {
  const auto ties = [](const Node& node) { return keeps_channels(node) || joins_like_tensors(node); };
  Values tied{x};
  Dictionary<const void*> reached;
  reached.insert(address_of(x));
  for (Int next = 0; next < tied.length(); ++next) {
    Values neighbours = ties(tied[next].node()) ? tied[next].node().operands() : Values{};
    for (const Node* user : tied[next].node().users()) {
      if (ties(*user)) neighbours.push_back(user->result());
    }
    for (const Value value : neighbours) {
      if (reached.insert(address_of(value))) tied.push_back(value);
    }
  }
  return tied;
}

/// The values tied to `x`, if the constants of their producers and readers can all absorb the factors.
inline std::optional<ChannelEdge> free_edge(const Values& tied) {
  ChannelEdge edge;
  for (const Value x : tied) {
    if (is_an_output(x)) return std::nullopt;
    if (!keeps_channels(x.node()) && !joins_like_tensors(x.node())) {
      const Nodes absorbers = absorbers_before(x);
      if (absorbers.empty()) return std::nullopt;
      edge.absorbers.append(absorbers);
    }
    for (const Node* user : x.node().users()) {
      if (keeps_channels(*user) || joins_like_tensors(*user)) continue;
      if (!can_absorb_input_factors(*user)) return std::nullopt;
      edge.layers.push_back(user);
      Value rounded = x;
      while (shares_a_scale(rounded.node()) && keeps_channels(rounded.node())) rounded = rounded.node().operand(0);
      if (!edge.values.contains(rounded)) edge.values.push_back(rounded);
    }
  }
  return edge.layers.empty() ? std::nullopt : std::optional(edge);
}

/// The layers that read `x` with its channels as they are.
inline Nodes layers_reading(Value x) {
  Nodes layers;
  for (const Reading& each : readings_through(x, &keeps_channels)) {
    if (can_absorb_input_factors(*each.reader)) layers.push_back(each.reader);
  }
  return layers;
}

/// Whether it is a layer's result that only goes on to ops which can be wider.
inline bool can_be_spread(Value x) {
  if (!has_float_weights(x.node()) || !commutes_with_a_factor(bounds_of(x.node()))) return false;
  const List<Reading> readings = readings_through(x, [](const Node& node) { return node.op().moves_data; });
  const auto multiplies = [](const Reading& each) { return multiplies_matrices(*each.reader); };
  return !readings.empty() && std::none_of(readings.begin(), readings.end(), multiplies);
}

/// With `may_add_ops`, also the inputs of layers that a Mul would have to shrink, and their results that one would have
/// to restore. The latter have no `layers`.
inline List<ChannelEdge> channel_edges(const Graph& graph, bool may_add_ops) {
  List<ChannelEdge> edges;
  ValueMap<char> is_tried, is_free;
  for (const Node* node : graph.order()) {
    const Value x = node->result();
    if (node->is_leaf() || x.dtype() != DType::Float32 || x.rank() == 0 || keeps_channels(*node)) continue;
    if (!x.size(-1).is_fixed() || x.size(-1).fixed() < 4) continue;
    if (is_tried[x] == 0) {
      const Values tied = tied_to(x);
      const std::optional<ChannelEdge> edge = free_edge(tied);
      if (edge) edges.push_back(*edge);
      for (const Value value : tied) {
        is_tried[value] = 1;
        is_free[value] = edge ? 1 : 0;
      }
    }
    if (is_free[x] != 0 || !may_add_ops) continue;
    if (can_be_spread(x)) edges.push_back({{x}});
    if (!multiplies_matrices(*node) && !layers_reading(x).empty()) edges.push_back({{x}, layers_reading(x)});
  }
  return edges;
}

}  // namespace lowering::detail

// Finds the parts of a program that integers would spoil, even where the network after them bears integers.
#pragma once

#include <range/v3/algorithm/none_of.hpp>

#include "precisions.hpp"

namespace lowering::detail {

/// `first` and what it is computed from, as far back as `continues` holds of the nodes on the way.
inline Nodes ancestry(const Node& first, Callback<bool(const Node&)> continues) {
  Nodes found{&first};
  Dictionary<const void*> seen;
  for (Int next = 0; next < found.length(); ++next) {
    for (const Value operand : found[next]->operands()) {
      const Node& node = operand.node();
      if (!node.is_leaf() && continues(node) && seen.insert(&node)) found.push_back(&node);
    }
  }
  return found;
}

/// For a gather whose indices were floats, the nodes that compute those positions and their fractions. They need more
/// precision than int8 has, since an image has many cells.
inline Nodes sampling_coordinates(const Node& node) {
  if (!is_any<Gather, GatherRows>(node) || node.operand(1).node().is_leaf()) return {};
  const auto computes_places = [](const Node& each) {
    return !is_layer(each) && !is_any<ArgMax, AnyTopK, Nonzero, Nms>(each);
  };
  if (!computes_places(node.operand(1).node())) return {};
  Nodes places = ancestry(node.operand(1).node(), computes_places);
  if (ranges::none_of(places, [](const Node* each) { return is_any<Floor, Round>(*each); })) return {};
  for (const Node* place : Nodes(places)) {
    for (const Node* user : place->is<Floor>() ? place->users() : Nodes{}) {
      if (is_any<Add, Sub>(*user)) places.push_back(user);
    }
  }
  return places;
}

inline bool is_square(const Node& node) { return node.is<Mul>() && node.operand(0) == node.operand(1); }

/// For the logarithm of a squared signal, all nodes from the square to the logarithm. The quiet parts of a spectrum lie
/// far below one step of the loud ones, and the logarithm makes them count as much.
inline Nodes logarithm_of_a_power(const Node& node) {
  if (!node.is<Log>()) return {};
  const auto keeps_powers = [](const Node& each) {
    if (is_layer(each) || is_any<Mul, Div, Maximum>(each)) return ranges::any_of(each.operands(), &is_constant);
    return each.op().moves_data || is_any<Add, ClampedAdd, Clamp, Sqrt, Sum, MeanDim>(each);
  };
  const Nodes powers = ancestry(node, keeps_powers);
  Nodes signals;
  for (const Node* power : powers) {
    for (const Value operand : power->operands()) {
      if (operand.node().is<Input>()) return {};
      if (is_square(operand.node()))
        signals.append(ancestry(operand.node(), [](const Node& each) { return !is_layer(each); }));
    }
  }
  return signals.empty() ? signals : powers + signals;
}

/// The layers that lie between such a square and its logarithm, as a bank of mel filters does.
inline Nodes layers_on_powers(const Graph& graph) {
  Nodes layers;
  for (const Node* logarithm : graph.nodes_of<Log>()) layers.append(logarithm_of_a_power(*logarithm));
  layers.erase_if([](const Node* node) { return !is_layer(*node); });
  return layers;
}

/// Gives those nodes the precision of float, and returns what to tell the user.
inline List<std::string> keep_delicate_nodes(const Graph& graph, Precisions& precisions, bool only_warns) {
  List<std::string> notes;
  for (const Node* node : all_nodes(graph)) {
    const Nodes delicate = sampling_coordinates(*node) + logarithm_of_a_power(*node);
    if (delicate.empty()) continue;
    for (const Node* each : only_warns ? Nodes{} : delicate) precisions.widen(*each, DType::Float32);
    const std::string note = text({node->is<Log>() ? "the logarithm of a power" : "the sampling coordinates", " of ",
                                   node->problem("").source.op,
                                   only_warns ? ": integers may spoil that, but no op may be in float"
                                              : ": left in float, since integers would spoil that"});
    if (!notes.contains(note)) notes.push_back(note);
  }
  return notes;
}

}  // namespace lowering::detail

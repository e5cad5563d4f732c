// Which nodes of a calibrated graph compute in int8, in int16 and in float.
//
// Matrix products take nearly all the time, and bear int8. The stretches of other ops between them are cheap, and in a
// transformer do not bear it: a few huge elements of the residual stream leave a norm no steps for the others.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "../../passes/shared/layer_schemes.hpp"
#include "../../passes/shared/scales.hpp"
#include "ranges.hpp"

namespace lowering::detail {

/// Whether its result is on the scale of its first operand.
inline bool shares_a_scale(const Node& node) {
  if (node.is<Pad>() && !Match<Pad>(node)->value.is(0) && !Match<Pad>(node)->value.is(-infinity)) return false;
  if (is_any<NhwcMaxPool2d, Amax>(node)) return true;
  return node.op().moves_data && !node.is<Cat>() && !is_stored_weight(node.operand(0));
}

/// Whether it is a ReLU or another clamp. The values that it cuts off need no room in the scale.
inline bool cuts_off(const Node& node) {
  return node.is<Clamp>() || (is_any<Maximum, Minimum>(node) && is_constant(node.operand(1)));
}

inline bool follows_its_operand(const Node& node) {
  return !node.is_leaf() && node.operand_count() > 0 && is_float(node.operand(0).dtype()) &&
         (shares_a_scale(node) || cuts_off(node));
}

inline bool is_layer(const Node& node) {
  return multiplies_matrices(node) || is_dynamic_layer(node) ||
         (looks_up_a_constant(node) && is_float(node.result().dtype()));
}

/// The groups of nodes that hand each other floats with no layer between them.
inline List<Nodes> stretches_of(const Graph& graph) {
  const auto belongs = [](const Node& node) {
    return !node.is_leaf() && !is_layer(node) && !is_stored_weight(node.result()) && node.subgraphs().empty() &&
           is_float(node.result().dtype());
  };
  List<Nodes> stretches;
  Dictionary<const void*> taken;
  for (const Node* first : all_nodes(graph)) {
    if (!belongs(*first) || !taken.insert(first)) continue;
    Nodes stretch{first};
    for (Int next = 0; next < stretch.length(); ++next) {
      Nodes neighbours = stretch[next]->users();
      for (const Value operand : stretch[next]->operands()) neighbours.push_back(&operand.node());
      for (const Node* node : neighbours) {
        if (belongs(*node) && taken.insert(node)) stretch.push_back(node);
      }
    }
    stretches.push_back(stretch);
  }
  return stretches;
}

inline bool divides_by_a_norm(const Node* node) {
  const OptionalValue divisor = divisor_of(*node);
  return divisor && !back_to_square(*divisor).empty();
}

inline bool scales_channels(const Node* node) {
  return node->is<Mul>() && is_constant(node->operand(1)) && element_count(node->operand(1).shape()) != 1;
}

/// Whether int8 costs too much between two of its nodes. Norms and factors by channel make small values large.
inline bool is_starved(const Nodes& stretch, const Ranges& ranges) {
  const bool magnifies = ranges::any_of(stretch, &divides_by_a_norm) || ranges::any_of(stretch, &scales_channels);
  const double bearable = magnifies ? 0.04 : 0.12;
  for (const Node* node : stretch) {
    if (follows_its_operand(*node)) continue;
    for (Value operand : node->operands()) {
      while (follows_its_operand(operand.node()) && !cuts_off(operand.node())) operand = operand.node().operand(0);
      const bool is_inner = is_float(operand.dtype()) && !operand.node().is_leaf() && !is_layer(operand.node());
      if (is_inner && ranges.int8_loss(operand) > bearable) return true;
    }
  }
  return false;
}

class Precisions {
 public:
  /// The precision of each node. It starts as `usual`, unless the user has chosen one for the node's module.
  Precisions(const Graph& graph, DType usual, const LayerSchemes& layers) : usual_(usual) {
    for (const Node* node : layers.empty() ? Nodes{} : all_nodes(graph)) {
      if (scheme_of(*node, layers)) decided_.insert(node, storage_for(*node, layers, SchemeKind::Calibrated, usual));
    }
  }

  DType usual() const { return usual_; }
  bool is_decided(const Node& node) const { return decided_.contains(&node); }

  /// The node's precision, which is Int8, Int16 or Float32.
  DType of(const Node& node) const {
    const Node* leader = &node;
    while (follows_its_operand(*leader)) leader = &leader->operand(0).node();
    if (leader->is<Input>()) return of_input(leader->result());
    if (!leader->is<FakeQuantize>()) return of_leader(*leader);
    const SharedQuantization& given = Match<FakeQuantize>(*leader)->quantization;
    return given ? given->storage : DType::Float32;
  }

  /// Moves a node to a wider precision. It never narrows one, nor changes one that the user has chosen.
  void widen(const Node& node, DType wider) {
    if (bits_of(wider) <= bits_of(of_leader(node))) return;
    widened_[&node] = wider;
    if (!of_inputs_.empty()) of_inputs_ = {};
  }

  /// Widens several nodes. They go to int16 only if each that has an int8 kernel has an int16 kernel too.
  void widen(const Nodes& stretch, DType wider, const IntegerKernels& kernels) {
    const auto lacks_kernel = [&](const Node* node) {
      return !node->is<Cast>() && kernels.has(DType::Int8, *node) && !kernels.has(DType::Int16, *node);
    };
    if (wider == DType::Int16 && (kernels.int16.empty() || std::any_of(stretch.begin(), stretch.end(), lacks_kernel)))
      return;
    for (const Node* node : stretch) widen(*node, wider);
  }

 private:
  DType of_leader(const Node& node) const {
    if (const DType* decided = decided_.find(&node)) return *decided;
    const DType* widened = widened_.find(&node);
    return widened != nullptr ? *widened : usual_;
  }

  DType of_input(Value input) const {
    if (const DType* known = of_inputs_.find(&input.node())) return *known;
    std::optional<DType> widest;
    for (const Reading& each : readings_through(input, &follows_its_operand)) {
      if (follows_its_operand(*each.reader)) continue;
      if (!widest || bits_of(of_leader(*each.reader)) > bits_of(*widest)) widest = of_leader(*each.reader);
    }
    return of_inputs_[&input.node()] = widest.value_or(usual_);
  }

  DType usual_;
  Dictionary<const void*, DType> decided_, widened_;
  mutable Dictionary<const void*, DType> of_inputs_;  // kept, since each step of a sequence asks
};

/// What calibrating chooses unless an accuracy is searched for: `usual`, and int16 for the stretches that int8 starves.
inline Precisions plain_precisions(const Graph& graph, const Ranges& ranges, DType usual, const LayerSchemes& layers,
                                   const IntegerKernels& kernels) {
  Precisions precisions(graph, usual, layers);
  for (const Nodes& stretch : usual == DType::Int8 ? stretches_of(graph) : List<Nodes>{}) {
    if (is_starved(stretch, ranges)) precisions.widen(stretch, DType::Int16, kernels);
  }
  return precisions;
}

}  // namespace lowering::detail

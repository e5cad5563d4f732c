// Parts of a concatenation whose ranges lie far apart, such as a detector's boxes and scores, keep their own scales.
//
// A quantized tensor has one scale, so they are joined in float. That gains nothing where only layers read the whole,
// since it is then rounded all the same.
#pragma once

#include "precisions.hpp"

namespace lowering::detail {

/// Whether each element of its result comes from one element of a computed operand.
inline bool keeps_parts(const Node& node) {
  if (node.is_leaf() || node.types().length() != 1 || !is_float(node.result().dtype())) return false;
  if (node.op().moves_data || node.is<Clamp>()) return true;
  return is_any<Add, ClampedAdd, Sub, Mul, Div>(node) && (is_constant(node.operand(0)) || is_constant(node.operand(1)));
}

/// The nodes whose results hold a part that one scale would leave only a few steps.
inline Dictionary<const void*> holders_of_narrow_parts(const Nodes& nodes, const Ranges& ranges, DType storage) {
  constexpr double fewest_steps = 16;
  Dictionary<const void*> holders;
  Dictionary<const void*, double> narrowest;  // by node that holds parts: the least of their spans
  for (const Node* node : nodes) {
    if (!keeps_parts(*node)) continue;
    double least = infinity;
    for (const Value operand : node->operands()) {
      if (holders.contains(&operand.node())) holders.insert(node);
      const double* inner = narrowest.find(&operand.node());
      const double span = inner != nullptr ? *inner : node->is<Cat>() ? ranges.span(operand) : 0;
      if (span > 0) least = std::min(least, span);
    }
    if (!node->op().moves_data || least == infinity) continue;
    narrowest.insert(node, least);
    if (node->is<Cat>() && least * 2 * highest_of(storage) < fewest_steps * ranges.span(node->result()))
      holders.insert(node);
  }
  return holders;
}

/// Those of these nodes whose parts are taken apart again later, or with `to_outputs` reach an output.
inline Nodes joiners_of_narrow_parts(const Graph& graph, const Ranges& ranges, DType storage, bool to_outputs) {
  const Nodes nodes = all_nodes(graph);
  const Dictionary<const void*> holders = holders_of_narrow_parts(nodes, ranges, storage);
  Dictionary<const void*> needed;
  Nodes joiners;
  for (const Node* node : nodes.reversed()) {
    if (!holders.contains(node)) continue;
    const bool is_end = is_any<Slice, Gather>(*node) || (to_outputs && is_an_output(node->result()));
    if (!is_end && !needed.contains(node)) continue;
    joiners.push_back(node);
    for (const Value operand : node->operands()) needed.insert(&operand.node());
  }
  return joiners;
}

/// Gives those nodes the precision of float, or int16 if nothing may be float. Returns what to tell the user.
inline List<std::string> keep_parts_apart(const Graph& graph, const Ranges& ranges, Precisions& precisions,
                                          const IntegerOptions& integers) {
  const Nodes joiners = joiners_of_narrow_parts(graph, ranges, precisions.usual(), !integers.integer_ends);
  precisions.widen(joiners, integers.require_integer ? DType::Int16 : DType::Float32, integers.kernels);
  if (joiners.empty() || integers.require_integer) return {};
  return {text({describe_value(joiners.back()->result()), " is in float, since no one scale serves all its parts"})};
}

/// Says why an integer output is inaccurate, if parts with distant ranges are the cause. Otherwise it is empty.
inline std::string obstacle_at_integer_ends(const Graph& graph, const Ranges& ranges, DType storage) {
  const Dictionary<const void*> holders = holders_of_narrow_parts(graph.order(), ranges, storage);
  for (const Output& output : graph.outputs()) {
    if (!holders.contains(&output.value.node())) continue;
    return text({"the output ", output.name,
                 " joins parts whose ranges are too far apart for one scale, so return them as separate outputs"});
  }
  return {};
}

}  // namespace lowering::detail

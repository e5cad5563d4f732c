// Checks types, uses and cycles.
#pragma once

#include "print.hpp"
#include "verify.hpp"

namespace lowering {

namespace detail {

inline void verify_types(const Node& node) {
  std::any args = node.erased_args();
  const Types inferred = node.op().infer(args);
  require(inferred.size() == node.types().size(), {"it should have ", inferred.size(), " results"});
  for (const Value result : node.results()) {
    require(equal_in_example(result.type(), inferred[result.index()]),
            {"its type should be ", inferred[result.index()]});
    const SharedQuantization& q = result.type().quantization;
    if (!q) continue;
    const Size pairs = q->per_tensor() ? 1 : ceil_div(result.size(q->axis), q->block_size);
    require(pairs == q->scales.length() && pairs == q->zero_points.length(),
            {"it needs ", pairs, " scales and zero points"});
  }
}

}  // namespace detail

LOWERING_INLINE void verify(const Graph& graph) {
  ValueMap<Int> uses;
  for (const Value value : graph.output_values()) ++uses[value];
  for (const Node* node : graph.nodes()) {
    for (const Value operand : node->operands()) ++uses[operand];
  }
  ValueMap<char> ready;
  for (const Node* node : graph.order()) {
    try {
      require(node->is_alive(), {"it was erased"});
      for (const Value operand : node->operands()) require(ready[operand] != 0, {"it is part of a cycle"});
      for (const Value result : node->results()) {
        require(uses[result] == result.use_count(), {"its use count is off"});
        ready[result] = 1;
      }
      detail::verify_types(*node);
    } catch (const Error& error) {
      fail({"malformed graph at ", *node, ": ", error.what()});
    }
  }
  for (const Subgraph& subgraph : graph.subgraphs()) verify(*subgraph);
}

}  // namespace lowering

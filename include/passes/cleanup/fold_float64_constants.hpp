// Folds the constants that are computed in float64, while they still are. Their results may then be narrowed, which
// rounds them once.
#pragma once

#include "fold_constants.hpp"

namespace lowering {

/// FoldConstants for the nodes that compute in float64, and for those that feed them.
struct FoldFloat64Constants {
  using emits = Set<>;

  PassResult operator()(Graph& graph) const {
    if (!graph.ever_had(DType::Float64)) return {};
    PassResult result;
    for (const Node* node : float64_and_its_sources(graph)) {
      if (fold(graph, *node)) result.changed = true;
    }
    return result;
  }

 private:
  /// Each comes after its operands.
  static Nodes float64_and_its_sources(const Graph& graph) {
    Nodes found;
    List<char> is_source = List<char>::filled(graph.id_limit(), 0);
    for (const Node* node : graph.order().reversed()) {
      if (node->is_leaf() || (is_source[node->id()] == 0 && !detail::touches(*node, DType::Float64))) continue;
      found.push_back(node);
      for (const Value operand : node->operands()) is_source[operand.node().id()] = 1;
    }
    return found.reversed();
  }

  static bool fold(Graph& graph, const Node& node) {
    try {
      const Rewrite folded = FoldConstants{}(node, Builder<emits>(graph, node.source()));
      if (folded.declined()) return false;
      for (const Value old : node.results()) graph.replace(old, folded.values()[old.index()]);
    } catch (const Refusal&) {
      return false;
    }
    graph.erase_if_unused(node);
    return true;
  }
};

}  // namespace lowering

// Tries ever smaller graphs.
#pragma once

#include "excerpt.hpp"
#include "shrink.hpp"

namespace lowering {

namespace detail {

/// Graphs with less in them, the boldest cuts first.
inline List<Graph> smaller_graphs(const Graph& graph) {
  List<Graph> smaller;
  const Values outputs = graph.output_values();
  Nodes ops = graph.order();
  ops.erase_if([](const Node* node) { return node->is_leaf(); });
  for (const Node* node : ops) {
    if (node->results() != outputs && Values{node->result()} != outputs) smaller.push_back(excerpt({node->result()}));
  }
  for (Int i = 0; i < outputs.length() && outputs.length() > 1; ++i) smaller.push_back(excerpt(outputs.dropping(i)));
  for (const Node* node : ops) {
    smaller.push_back(excerpt(outputs, node));
    for (const Value operand : node->operands()) {
      if (node->types() == Types{operand.type()}) smaller.push_back(excerpt(outputs, node, operand));
    }
  }
  return smaller;
}

}  // namespace detail

namespace testing {

LOWERING_INLINE Graph shrink(Graph graph, const std::function<bool(const Graph&)>& fails) {
  while (true) {
    List<Graph> smaller = detail::smaller_graphs(graph);
    const auto found = ranges::find_if(smaller, fails);
    if (found == smaller.end()) return graph;
    graph = std::move(*found);
  }
}

LOWERING_INLINE void for_random_graphs(const Seeds& seeds, const std::function<void(const Example&)>& test,
                                       const Checks& checks, const Caller& caller) {
  std::string complaint;
  const auto fails = [&](const Graph& graph) {
    try {
      test(Example(clone(graph), checks));
      return false;
    } catch (const Failure& failure) {
      complaint = failure.what();
      return true;
    }
  };
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    Graph graph = random_graph(seed, seeds.size);
    if (!fails(graph)) continue;
    const Graph smallest = shrink(std::move(graph), fails);
    throw Failure(caller,
                  detail::text({"the graph of seed ", seed, " fails, and shrinks to ", smallest, "\n", complaint}));
  }
}

}  // namespace testing

}  // namespace lowering

// Puts random graphs through a test, and cuts the first that fails down to the few nodes that matter.
#pragma once

#include <range/v3/algorithm/find_if.hpp>

#include "example.hpp"
#include "random_graph.hpp"

namespace lowering {

namespace detail {

/// The part of their graph that `outputs` need. The result of `cut` is taken from `stand_in`, or else becomes an input.
inline Graph excerpt(const Values& outputs, const Node* cut = nullptr, Value stand_in = {}) {
  Graph part;
  ValueMap<Value> copies;
  const std::function<Value(Value)> copy = [&](Value value) {
    const Node& node = value.node();
    if (copies[value]) return copies[value];
    if (&node == cut && stand_in) return copy(stand_in);
    if (&node == cut || node.is<Input>())
      return copies[value] = part.add_input("x" + std::to_string(part.inputs().size()), value.type());
    Values operands = node.operands();
    for (Value& operand : operands) operand = copy(operand);
    copies.set(node, copy_node(part, node, operands));
    return copies[value];
  };
  for (const Value output : outputs) part.add_output(copy(output));
  return part;
}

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

/// A graph of which `fails` still holds, and from which no single op or output can be taken.
inline Graph shrink(Graph graph, const std::function<bool(const Graph&)>& fails) {
  while (true) {
    List<Graph> smaller = detail::smaller_graphs(graph);
    const auto found = ranges::find_if(smaller, fails);
    if (found == smaller.end()) return graph;
    graph = std::move(*found);
  }
}

/// Which random graphs to try.
struct Seeds {
  std::uint64_t first = 0, count = 50;
  Int size = 10;  ///< of each graph, in ops
};

/// Calls `test` on random graphs. If it throws a Failure, this throws that of the shrunken graph, with the seed.
inline void for_random_graphs(const Seeds& seeds, const std::function<void(const Example&)>& test,
                              const Checks& checks = {.tolerance = 1e-3}, const Caller& caller = Caller::current()) {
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

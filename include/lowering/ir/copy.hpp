// Copies of a graph, as it is or changed on the way.
#pragma once

#include "graph.hpp"
#include "value_map.hpp"

namespace lowering {

/// A copy of the graph and its subgraphs, without the nodes that no output needs.
Graph clone(const Graph& graph);

namespace detail {

/// The arguments of `node`, with each subgraph replaced by what `change` makes of it.
std::any with_subgraphs(const Node& node, Callback<Graph(const Graph&)> change);

Values copy_node(Graph& target, const Node& node, const Values& operands);

/// Each gives what stands for a part of a graph in its copy. One that is not set copies that part.
struct CopyHooks {
  Callback<Value(Graph& copy, Int index)> input = {};  ///< it has to add one input
  Callback<Values(Graph& copy, const Node& node, const Values& operands)> node = {};
  Callback<Value(Graph& copy, Int index, Value value)> output = {};
};

/// Adds the nodes of `source` to `target`, with `inputs` in the place of its own, and returns its outputs.
Values copy_into(Graph& target, const Graph& source, const Values& inputs, const CopyHooks& hooks = {});

Graph copy_graph(const Graph& source, const CopyHooks& hooks);

}  // namespace detail

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "copy-inl.hpp"
#endif

// Copies nodes in their order, and then the ends and the state.
#pragma once

#include "copy.hpp"

namespace lowering {

namespace detail {

LOWERING_INLINE std::any with_subgraphs(const Node& node, Callback<Graph(const Graph&)> change) {
  std::any args = node.erased_args();
  if (node.subgraphs().empty()) return args;
  for (const Field& field : node.op().fields(args)) {
    if (auto* subgraph = field.as<Subgraph>()) *subgraph = std::make_shared<Graph>(change(**subgraph));
  }
  return args;
}

LOWERING_INLINE Values copy_node(Graph& target, const Node& node, const Values& operands) {
  // The results of a branch or a loop take their quantizations, which may differ, from its subgraphs.
  const SharedQuantization quantization =
      node.types().empty() || !node.subgraphs().empty() ? nullptr : node.types()[0].quantization;
  return target.add_like(node, operands, with_subgraphs(node, &clone), quantization).results();
}

LOWERING_INLINE Values copy_into(Graph& target, const Graph& source, const Values& inputs, const CopyHooks& hooks) {
  ValueMap<Value> values;
  for (Int i = 0; i < inputs.length(); ++i) values[source.inputs()[i]] = inputs[i];
  for (const Node* old : source.order()) {
    if (old->is<Input>()) continue;
    const Values operands = values.of(old->operands());
    values.set(*old, hooks.node ? hooks.node(target, *old, operands) : copy_node(target, *old, operands));
  }
  return values.of(source.output_values());
}

LOWERING_INLINE Graph copy_graph(const Graph& source, const CopyHooks& hooks) {
  Graph copy;
  Values inputs;
  for (Int i = 0; i < source.inputs().length(); ++i)
    inputs.push_back(hooks.input ? hooks.input(copy, i)
                                 : copy.add_input(source.input_name(i), source.inputs()[i].type()));
  const Values results = copy_into(copy, source, inputs, hooks);
  const List<Output> outputs = source.outputs();
  for (Int i = 0; i < outputs.length(); ++i)
    copy.add_output(hooks.output ? hooks.output(copy, i, results[i]) : results[i], outputs[i].name);
  for (const State& state : source.states())
    copy.add_state({state.input, state.output, state.initial.cast(copy.inputs()[state.input].dtype())});
  copy.set_provenance(source.provenance());
  copy.erase_unused();
  return copy;
}

}  // namespace detail

LOWERING_INLINE Graph clone(const Graph& graph) { return detail::copy_graph(graph, {}); }

}  // namespace lowering

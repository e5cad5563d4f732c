// Finds what each program needs of the common state, and renames it.
#pragma once

#include <lowering/ir/copy.hpp>

#include "../../ops/checks.hpp"
#include "shared_state.hpp"

namespace lowering {

namespace detail {

using StateNames = Dictionary<std::string>;

inline std::string shared_name(const Graph& graph, const State& state) {
  const List<std::string>& buffers = graph.provenance().buffers;
  return buffers.size() == graph.states().size() ? buffers[state.input - graph.states()[0].input]
                                                 : graph.input_name(state.input);
}

/// The values that depend on the check of an index that is not otherwise needed, and would be dropped with them.
inline ValueMap<char> after_spare_checks(const Graph& graph, ValueMap<char>& is_needed) {
  ValueMap<char> found;
  for (const Node* node : graph.order()) {
    const bool is_spare = node->is<CheckIndex>() && is_needed[node->result()] == 0;
    if (!is_spare && !found.of(node->operands()).contains(1)) continue;
    for (const Value result : node->results()) found[result] = 1;
  }
  return found;
}

/// Adds the state on which the user's outputs or a check depend, or the state in `read`.
inline void add_read_state(const Graph& graph, StateNames& read) {
  const Values outputs = graph.output_values();
  ValueMap<char> is_needed;
  for (const Value output : outputs.first(outputs.length() - graph.states().length())) is_needed[output] = 1;
  for (const Value root : graph.size_definitions() + graph.checks()) is_needed[root] = 1;
  for (const State& state : graph.states()) {
    // A program that only writes state needs an output to be a graph at all.
    if (read.contains(shared_name(graph, state)) || outputs.size() == graph.states().size())
      is_needed[outputs[state.output]] = 1;
  }
  for (Nodes nodes = graph.order(); !nodes.empty(); nodes.pop_back()) {
    if (!is_needed.of(nodes.back()->results()).contains(1)) continue;
    for (const Value operand : nodes.back()->operands()) is_needed[operand] = 1;
  }
  ValueMap<char> holds_a_check = after_spare_checks(graph, is_needed);
  for (const State& state : graph.states()) {
    if (is_needed[graph.inputs()[state.input]] != 0 || holds_a_check[outputs[state.output]] != 0 ||
        outputs.size() == graph.states().size())
      read.insert(shared_name(graph, state));
  }
}

inline Graph with_shared_state(const Graph& graph, const StateNames& kept) {
  const Int user_inputs = graph.inputs().length() - graph.states().length();
  Graph copy;
  Values inputs;
  for (Int i = 0; i < user_inputs; ++i) inputs.push_back(copy.add_input(graph.input_name(i), graph.inputs()[i].type()));
  for (const State& state : graph.states()) {
    const std::string name = shared_name(graph, state);
    inputs.push_back(kept.contains(name) ? copy.add_input(name, graph.inputs()[state.input].type())
                                         : AnyBuilder(copy).constant(state.initial));
  }
  const Values results = copy_into(copy, graph, inputs);
  const List<Output> outputs = graph.outputs();
  const Int user_outputs = outputs.length() - graph.states().length();
  for (Int i = 0; i < user_outputs; ++i) copy.add_output(results[i], outputs[i].name);
  for (const State& state : graph.states()) {
    if (!kept.contains(shared_name(graph, state))) continue;
    copy.add_output(results[state.output], shared_name(graph, state) + "_out");
    copy.add_state({user_inputs + copy.states().length(), user_outputs + copy.states().length(), state.initial});
  }
  Provenance provenance = graph.provenance();
  provenance.buffers = {};
  copy.set_provenance(std::move(provenance));
  copy.erase_unused();
  return copy;
}

}  // namespace detail

LOWERING_INLINE bool have_common_state(const List<NamedGraph>& programs) {
  detail::StateNames seen;
  for (const NamedGraph& program : programs) {
    for (const State& state : program.graph.states()) {
      if (!seen.insert(detail::shared_name(program.graph, state))) return true;
    }
  }
  return false;
}

LOWERING_INLINE void share_state(List<NamedGraph>& programs) {
  detail::StateNames read;
  for (Int known = -1; known < read.length();) {
    known = read.length();
    for (const NamedGraph& program : programs) detail::add_read_state(program.graph, read);
  }
  for (NamedGraph& program : programs) {
    const List<State>& states = program.graph.states();
    const auto stays = [&](const State& state) {
      const std::string& name = program.graph.input_name(state.input);
      return read.contains(name) && name == detail::shared_name(program.graph, state);
    };
    if (!std::all_of(states.begin(), states.end(), stays))
      program.graph = detail::with_shared_state(program.graph, read);
  }
}

}  // namespace lowering

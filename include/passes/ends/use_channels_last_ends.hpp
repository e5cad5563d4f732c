#pragma once

#include "../common.hpp"

namespace lowering {

/// Gives chosen inputs and outputs of the program their channels last, so that a CNN needs no transpose at all.
struct UseChannelsLastEnds {
  using emits = Set<Permute>;
  static constexpr bool changes_ends = true;

  List<std::string> names;  ///< of inputs and outputs; "all" stands for every one of rank 4

  static bool is_wanted(const Setup& setup) { return !setup.options.channels_last.empty(); }

  void set_up(const Setup& setup) { names = setup.options.channels_last; }

  PassResult run_on_program(Graph& graph) const {
    if (names.empty()) return {};
    check_names(graph);
    const Int states = graph.states().length();
    const List<Output> outputs = graph.outputs();
    const auto permute_input = [&](Graph& changed, Int i) {
      const Type& type = graph.inputs()[i].type();
      const bool is_state = i >= graph.inputs().length() - states;
      const Ints order = is_state ? iota(type.rank()) : order_for(graph.input_name(i), type.rank());
      const Value input = changed.add_input(graph.input_name(i), {type.dtype, type.shape.picked(order)});
      return permute(Builder<emits>(changed), input, inverse(order));
    };
    const auto permute_output = [&](Graph& changed, Int i, Value value) {
      const bool is_state = i >= outputs.length() - states;
      return is_state ? value : permute(Builder<emits>(changed), value, order_for(outputs[i].name, value.rank()));
    };
    graph = detail::copy_graph(graph, {.input = permute_input, .output = permute_output});
    Provenance provenance = graph.provenance();  // the example of a permuted input is contiguous
    provenance.channels_last_inputs.erase_if([&](const std::string& name) { return order_for(name, 4) != iota(4); });
    for (auto& [name, data] : provenance.examples) data = data.permuted(order_for(name, data.shape().length()));
    graph.set_provenance(std::move(provenance));
    return {true};
  }

 private:
  Ints order_for(const std::string& name, Int rank) const {
    if (!names.contains(name)) return names.contains("all") && rank == 4 ? detail::to_channels_last(rank) : iota(rank);
    require(rank >= 3, {"'", name, "' has rank ", rank, ", so it has no channel axis to put last"});
    return detail::to_channels_last(rank);
  }

  void check_names(const Graph& graph) const {
    List<std::string> known;
    const Int states = graph.states().length();
    for (Int i = 0; i < graph.inputs().length() - states; ++i) known.push_back(graph.input_name(i));
    for (const Output& output : graph.outputs().first(graph.outputs().length() - states)) known.push_back(output.name);
    for (const std::string& name : names) {
      require(name == "all" || known.contains(name),
              {"the program has no input or output '", name, "'; it has ", detail::join(known)});
    }
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// The name after those renamings.
inline std::string renamed(const std::string& name, const List<Renaming>& renamings) {
  const Renaming* found =
      std::find_if(renamings.begin(), renamings.end(), [&](const Renaming& each) { return each.from == name; });
  return found != renamings.end() ? found->to : name;
}

/// Gives inputs and outputs new names, all at once. A name that the program lacks may be another program's.
struct RenameEnds {
  using emits = Set<>;
  static constexpr bool changes_ends = true;

  List<Renaming> renamings;

  static bool is_wanted(const Setup& setup) { return !setup.options.renamings.empty(); }

  void set_up(const Setup& setup) { renamings = setup.options.renamings; }

  PassResult run_on_program(Graph& graph) const {
    const List<Output> outputs = graph.outputs();
    List<std::string> old_names, names;
    for (Int i = 0; i < graph.inputs().length(); ++i) old_names.push_back(graph.input_name(i));
    for (const Output& output : outputs) old_names.push_back(output.name);
    for (const std::string& name : old_names) names.push_back(renamed(name, renamings));
    if (names == old_names) return {};
    const Int inputs = graph.inputs().length();
    require_distinct(names.first(inputs), "inputs");
    require_distinct(names.from(inputs), "outputs");

    Graph copy;
    for (Int i = 0; i < inputs; ++i) copy.add_input(names[i], graph.inputs()[i].type());
    const Values results = detail::copy_into(copy, graph, copy.inputs());
    for (Int i = 0; i < results.length(); ++i) copy.add_output(results[i], names[inputs + i]);
    for (const State& state : graph.states()) copy.add_state(state);
    Provenance provenance = graph.provenance();
    for (ExampleInput& example : provenance.examples) example.name = renamed(example.name, renamings);
    for (std::string& name : provenance.channels_last_inputs) name = renamed(name, renamings);
    copy.set_provenance(std::move(provenance));
    graph = std::move(copy);
    return {true};
  }

 private:
  static void require_distinct(const List<std::string>& names, const char* kind) {
    detail::Dictionary<std::string> seen;
    for (const std::string& name : names) require(seen.insert(name), {"two ", kind, " would be called ", name});
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// Makes each draw an input, behind the program's own and before its state. The names say what to fill them with:
/// `noise_0_normal`, `noise_1_uniform`, and so on.
struct TakeNoiseAsInputs {
  using emits = Set<SameOps>;
  static constexpr bool changes_ends = true;

  static bool is_wanted(const Setup& setup) { return setup.options.noise_as_inputs; }

  PassResult run_on_program(Graph& graph) const {
    const Nodes draws = draws_of(graph);
    if (draws.empty()) return {};
    Graph changed;
    Provenance provenance = graph.provenance();
    ValueMap<Value> noise;
    Values inputs;
    const auto copy_inputs = [&](Int end) {
      for (Int i = inputs.length(); i < end; ++i)
        inputs.push_back(changed.add_input(graph.input_name(i), graph.inputs()[i].type()));
    };
    copy_inputs(graph.inputs().length() - graph.states().length());
    for (Int i = 0; i < draws.length(); ++i) {
      const Match<Draw> draw(*draws[i]);
      const std::string name = detail::text({"noise_", i, draw->is_normal ? "_normal" : "_uniform"});
      noise[draw.result()] = changed.add_input(name, draw.result().type());
      provenance.examples.push_back({name, Draw::numbers(*draw, example_sizes(draw->size))});
    }
    copy_inputs(graph.inputs().length());

    const auto with_noise = [&](Graph& copy, const Node& node, const Values& operands) {
      return node.is<Draw>() ? Values{noise[node.result()]} : detail::copy_node(copy, node, operands);
    };
    const Values results = detail::copy_into(changed, graph, inputs, {.node = with_noise});
    for (Int i = 0; i < results.length(); ++i) changed.add_output(results[i], graph.outputs()[i].name);
    for (const State& state : graph.states())
      changed.add_state({state.input + draws.length(), state.output, state.initial});
    changed.set_provenance(std::move(provenance));
    changed.erase_unused();
    graph = std::move(changed);
    return {true};
  }

 private:
  /// Those that something reads, in the order in which the program makes them.
  static Nodes draws_of(const Graph& graph) {
    Nodes draws = graph.order();
    draws.erase_if([](const Node* node) { return !node->is<Draw>(); });
    std::sort(draws.begin(), draws.end(), [](const Node* a, const Node* b) { return a->id() < b->id(); });
    for (const Subgraph& subgraph : graph.subgraphs()) {
      for (const Node* node : all_nodes(*subgraph)) {
        if (node->is<Draw>() && node->result().use_count() > 0)
          detail::require_no_problems({node->problem("it lies in a branch or a loop, so it cannot be an input")});
      }
    }
    for (const Node* draw : draws) {
      for (const Size& size : draw->result().shape()) {
        if (size.is_fixed() || !is_from_data(graph, size)) continue;
        detail::require_no_problems({draw->problem("its size depends on the data, so it cannot be an input")});
      }
    }
    return draws;
  }

  static bool is_from_data(const Graph& graph, const Size& size) {
    const auto is_in_it = [&](Value each) {
      return symbols_of(size).contains(to_string(Match<DefineSize>(each.node())->symbol));
    };
    return std::any_of(graph.size_definitions().begin(), graph.size_definitions().end(), is_in_it);
  }
};

/// Says what to do on a target that cannot draw.
struct RefuseDraws {
  using removes = Set<Draw>;
  using emits = Set<>;
  using prefers = Ran<RemoveDeadCode>;

  Rewrite operator()(Match<Draw> /*draw*/, Builder<emits> /*b*/) const {
    return decline({"this target cannot draw random numbers; --noise inputs makes each draw an input"});
  }
};

}  // namespace lowering

// Takes out all that would make a call fail, for a target that has no way to, or a user who wants none.
#pragma once

#include "../../ops/checks.hpp"
#include "step.hpp"

namespace lowering {

struct DropChecks {
  using emits = Set<>;

  PassResult operator()(Graph& graph) const {
    PassResult result{graph.erase_checks([](const Node& /*check*/) { return true; })};
    for (const Node* check : graph.nodes_of<CheckIndex>()) {
      graph.replace(check->result(), check->operand(0));
      graph.erase_if_unused(*check);
      result.changed = true;
    }
    return result;
  }
};

/// From a graph and all its subgraphs.
inline PassResult drop_checks(Graph& graph) { return detail::run_steps({detail::step_of(DropChecks{})}, graph, {}); }

}  // namespace lowering

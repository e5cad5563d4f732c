// Takes out everything that would make a call fail, for a target that cannot fail one or a user who wants no checks.
#pragma once

#include "step.hpp"
#include "target_table.hpp"

namespace lowering {

/// Takes out every FailIf and CheckIndex.
struct DropChecks {
  using removes = CheckOps;
  using emits = Set<>;

  static constexpr bool suits(const TargetTable& target) { return !target.accepts<FailIf>(); }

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

/// Takes the checks out of a graph and all its subgraphs.
inline PassResult drop_checks(Graph& graph) { return detail::run_steps({detail::step_of(DropChecks{})}, graph, {}); }

}  // namespace lowering

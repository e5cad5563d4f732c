// Runs a checked pipeline, and checks the graph that it leaves.
#pragma once

#include <lowering/ir/copy.hpp>

#include "lower.hpp"
#include "promise_check.hpp"

namespace lowering {

LOWERING_INLINE Lowering::Lowering(detail::Steps steps, detail::Items source, const detail::Acceptance& backend,
                                   detail::Properties needs)
    : steps_(std::move(steps)), source_(source), backend_(backend), needs_(needs) {
  const auto sees_to_checks = [](const detail::Step& step) {
    return detail::has(step.contract->removes, detail::type_id<CheckIndex>);
  };
  if (std::none_of(steps_.begin(), steps_.end(), sees_to_checks))
    steps_ = steps_.inserting(0, detail::step_of(DropChecks{}));
}

LOWERING_INLINE PassResult Lowering::operator()(Graph& graph, const Observers& observers) const {
  PassResult result = as_far_as_possible(graph, observers);
  if (is_partial_) return result;
  detail::require_no_problems(detail::problems_of(graph, backend_));
  for (const detail::PropertyInfo& property : needs_)
    require(property.holds == nullptr || property.holds(graph), {"this target needs ", detail::lack_of(property)});
  return result;
}

LOWERING_INLINE PassResult Lowering::as_far_as_possible(Graph& graph, const Observers& observers) const {
  detail::PromiseCheck promises(steps_, backend_.rejects);
  return detail::run_steps(steps_, graph, observers + Observers{&promises});
}

LOWERING_INLINE Graph Lowering::with_final_ends(const Graph& graph) const {
  Graph copy = clone(graph);
  detail::run_steps(steps_where_ends_change(true), copy, {});
  return copy;
}

LOWERING_INLINE std::string to_string(const Lowering& lowering) {
  std::string said;
  for (const detail::Step& step : lowering.steps()) {
    const Contract& pass = *step.contract;
    if (pass.starts_stage) {
      said += detail::text({"== Stage ", pass.name, "\n"});
    } else {
      said += (step.is_switched_off() ? label_of(pass) + " (switched off)" : to_string(pass)) + "\n";
    }
  }
  return said;
}

}  // namespace lowering

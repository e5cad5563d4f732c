// Pipelines that are chosen at run time, by the names of their passes. Nothing checks their order.
#pragma once

#include "lower.hpp"

namespace lowering {

/// The passes of some lowerings, also those inside groups. Of several with one name, the first that is switched on
/// counts.
class PassCatalogue {
 public:
  explicit PassCatalogue(const List<Lowering>& lowerings) {
    for (const Lowering& lowering : lowerings) {
      for (const detail::Step& step : lowering.steps()) add(step);
    }
  }

  /// Adds a pass, or the members of a group.
  void add(const detail::Step& step) {
    for (const detail::Step& member : step.members) add(member);
    if (!step.members.empty() || step.contract->starts_stage) return;
    if (!steps_.insert(step.contract->name, step) && steps_[step.contract->name].is_switched_off())
      steps_[step.contract->name] = step;
  }

  /// Runs them in order. Names joined by + run together, to a fixed point.
  PassResult run(const List<std::string>& names, Graph& graph, const Observers& observers = {}) const {
    detail::Steps steps;
    for (const std::string& name : names) steps.push_back(step_called(name));
    return detail::run_steps(steps, graph, observers);
  }

  /// Why these names cannot be run, or an empty text if they can.
  std::string objection_to(const std::string& name) const {
    try {
      step_called(name);
      return {};
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
  }

 private:
  detail::Step step_called(std::string_view names) const {
    detail::Steps members;
    for (std::size_t start = 0; start <= names.size();) {
      const std::string_view name = names.substr(start, names.find('+', start) - start);
      const detail::Step* step = steps_.find(name);
      require(step != nullptr, {"there is no pass called '", name, "'"});
      require(!step->is_switched_off(), {name, " is switched off by the options"});
      members.push_back(*step);
      start += name.size() + 1;
    }
    return members.size() == 1 ? members[0] : detail::grouped(members);
  }

  detail::Dictionary<std::string_view, detail::Step> steps_;
};

}  // namespace lowering

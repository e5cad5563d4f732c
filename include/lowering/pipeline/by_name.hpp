// Pipelines that are chosen at run time, by the names of their passes. Nothing checks their order.
#pragma once

#include "lower.hpp"

namespace lowering {

namespace detail {

/// The contract that Group gives its members, made at run time.
template <class Deferred>
class GroupContract {
 public:
  explicit GroupContract(const Steps& members)
      : contract_{"Group",
                  all(members, &Contract::parts),
                  all(members, &Contract::matches),
                  all(members, &Contract::removes),
                  all(members, &Contract::emits),
                  all(members, &Contract::needs_absent),
                  {},
                  all(members, &Contract::undone_by),
                  all(members, &Contract::needs),
                  all(members, &Contract::prefers),
                  all(members, &Contract::establishes),
                  all(members, &Contract::clears)} {}

  const Contract& contract() const { return contract_; }

 private:
  template <class Entry>
  std::span<const Entry> all(const Steps& members, std::span<const Entry> Contract::*list) {
    const auto joined = std::make_shared<List<Entry>>();
    for (const Step& member : members)
      joined->append((member.contract->*list).data(), std::ssize(member.contract->*list));
    lists_.push_back(joined);
    return *joined;
  }

  List<Erased> lists_;
  Contract contract_;
};

template <class Deferred>
Step group_of(const Steps& members) {
  const auto owner = std::make_shared<const GroupContract<Deferred>>(members);
  Step group = grouped(members);
  group.contract = &owner->contract();
  group.pass = owner;
  return group;
}

}  // namespace detail

/// The passes of some lowerings, also those inside groups. Of several with one name, the first that is switched on
/// counts.
template <class Deferred = void>
class PassCatalogue {
 public:
  explicit PassCatalogue(const List<Lowering>& lowerings) {
    for (const Lowering& lowering : lowerings) {
      for (const detail::Step& step : lowering.steps()) add(step);
    }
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
  void add(const detail::Step& step) {
    for (const detail::Step& member : step.members) add(member);
    if (!step.members.empty() || step.contract->starts_stage) return;
    if (!steps_.insert(step.contract->name, step) && steps_[step.contract->name].is_switched_off())
      steps_[step.contract->name] = step;
  }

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
    return members.size() == 1 ? members[0] : detail::group_of<Deferred>(members);
  }

  detail::Dictionary<std::string_view, detail::Step> steps_;
};

}  // namespace lowering

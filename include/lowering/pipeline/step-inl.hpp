// Runs steps.
#pragma once

#include "driver.hpp"
#include "group_contract.hpp"
#include "step.hpp"

namespace lowering::detail {

inline void collect_rules(const Step& step, List<Rule>& rules) {
  for (const Step& member : step.members) collect_rules(member, rules);
  if (step.rules == nullptr) return;
  const Rule::Apply* apply = step.rules;
  for (const Item& root : step.contract->matches)
    rules.push_back({root, step.contract->name, step.pass.get(), *apply++, step.handles_quantized_types});
}

/// Runs a step on a graph and on each of its subgraphs, of which there may be thousands.
class StepRunner {
 public:
  explicit StepRunner(const Step& step) : step_(step) {
    collect_rules(step, rules_);
    for (const Rule& rule : rules_) roots_.push_back(rule.root);
  }

  PassResult run(Graph& graph) const {
    PassResult result;
    if (step_.on_graph == nullptr && rules_.empty() && step_.contract->removes.empty()) return result;
    if (step_.on_graph != nullptr) result += step_.on_graph(step_.pass.get(), graph);
    if (const Ints candidates = candidates_for(graph, roots_); !candidates.empty())
      result += {Driver(graph, rules_).run(candidates, step_.contract->removes)};
    for (const Subgraph& subgraph : graph.subgraphs()) result += run(*subgraph);
    refuse_leftovers(graph);
    return result;
  }

 private:
  /// Refuses the nodes that the pass promised to remove and did not. Each keeps the reason for which its rule declined.
  void refuse_leftovers(Graph& graph) const {
    const Contract& contract = *step_.contract;
    const List<Item> unwanted = possible_in(graph, contract.removes);
    const Nodes nodes = graph.nodes_at(candidates_for(graph, unwanted));
    for (const Node* node : Prefetched(nodes)) {
      if (const Item* left = first_match(unwanted, *node))
        graph.refuse(*node, text({contract.name, " should have removed this ", left->name}));
    }
  }

  const Step& step_;
  List<Rule> rules_;
  List<Item> roots_;
};

LOWERING_INLINE PassResult run_steps(const Steps& steps, Graph& graph, const Observers& observers) {
  PassResult total;
  for (Int position = 0; position < steps.length(); ++position) {
    const Step& step = steps[position];
    const auto later = [&](Graph& other) { run_steps(steps.from(position + 1), other, {}); };
    for (Observer* observer : observers) observer->before(*step.contract, graph);
    PassResult result = step.on_program != nullptr ? step.on_program(step.pass.get(), graph, later) : PassResult{};
    result += StepRunner(step).run(graph);
    for (Observer* observer : observers) observer->after(*step.contract, graph, result);
    total += result;
  }
  return total;
}

LOWERING_INLINE Step grouped(Steps members) {
  List<const Contract*> contracts;
  for (const Step& member : members) {
    require(member.on_graph == nullptr && member.on_program == nullptr,
            {member.contract->name, " has no rules, so it cannot run in a group"});
    contracts.push_back(member.contract);
  }
  const auto owner = std::make_shared<const GroupContract>(std::move(contracts));
  return {.contract = &owner->contract(), .pass = owner, .members = std::move(members)};
}

}  // namespace lowering::detail

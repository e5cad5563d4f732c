// A pass without its type, and how it is run.
//
// A pass has one of these call operators:
//   Value operator()(Match<Op>, Builder<emits>) const    a rule for a member of `matches`; or Values, or a Rewrite
//   Value operator()(const Node&, Builder<emits>) const  the same, for members without an overload of their own
//   PassResult operator()(Graph&) const                  for the graph and each subgraph
//   PassResult run_on_program(Graph&) const              once; it sees to subgraphs itself
//
// run_on_program may take LaterPasses as a second parameter, to try out what the rest of the pipeline makes of a graph.
//
// A rule declines by returning decline(), or through require(), fail() or Size::fixed(). Any other error ends the run:
// a malformed node or an index out of range is reported as a bug in the pass.
//
// A rule that knows nothing of scales would lose them. So it is not shown a node that computes on quantized types,
// unless its pass has `static constexpr bool handles_quantized_types = true`.
#pragma once

#include "../support/callback.hpp"
#include "../support/erased.hpp"
#include "driver.hpp"
#include "idle_passes.hpp"
#include "misspellings.hpp"

namespace lowering {

/// Hooks around each pass.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void before(const Contract& /*pass*/, const Graph& /*graph*/) {}
  virtual void after(const Contract& /*pass*/, const Graph& /*graph*/, const PassResult& /*result*/) {}
};

/// The observers of one run, which must outlive it.
using Observers = List<Observer*>;

/// Runs the passes behind the current one on some graph, unobserved.
using LaterPasses = detail::Callback<void(Graph&)>;

namespace detail {

struct Step {
  const Contract* contract;
  Erased pass = {};
  const Rule::Apply* rules = nullptr;  // one for each of the contract's matches
  bool handles_quantized_types = false;
  PassResult (*on_graph)(const void* pass, Graph&) = nullptr;
  PassResult (*on_program)(const void* pass, Graph&, LaterPasses) = nullptr;
  List<Step> members = {};  // of a group

  bool is_switched_off() const { return pass == nullptr && members.empty(); }
};

using Steps = List<Step>;

inline Step grouped(const Steps& members) {
  for (const Step& member : members) {
    require(member.on_graph == nullptr && member.on_program == nullptr,
            {member.contract->name, " has no rules, so it cannot run in a group"});
  }
  return {.contract = nullptr, .members = members};
}

inline void collect_rules(const Step& step, List<Rule>& rules) {
  for (const Step& member : step.members) collect_rules(member, rules);
  if (step.rules == nullptr) return;
  const Rule::Apply* apply = step.rules;
  for (const Item& root : step.contract->matches)
    rules.push_back({root, step.contract->name, step.pass.get(), *apply++, step.handles_quantized_types});
}

template <class Pass>
concept HandlesQuantizedTypes = Pass::handles_quantized_types;

/// `Subject` is a Match, or the node itself, which lets all such roots share one function.
template <class Pass, class Subject>
Rewrite apply_rule(const void* pass, const Node& node, Graph& graph) {
  return (*static_cast<const Pass*>(pass))(Subject(node), Builder<Emits<Pass>>(graph, node.source()));
}

template <class Pass>
PassResult apply_to_graph(const void* pass, Graph& graph) {
  return (*static_cast<const Pass*>(pass))(graph);
}

template <class Pass>
PassResult apply_to_program(const void* pass, Graph& graph, [[maybe_unused]] LaterPasses later) {
  if constexpr (requires(const Pass& fixed) { fixed.run_on_program(graph, later); }) {
    return static_cast<const Pass*>(pass)->run_on_program(graph, later);
  } else if constexpr (requires(const Pass& fixed) { fixed.run_on_program(graph); }) {
    return static_cast<const Pass*>(pass)->run_on_program(graph);
  } else {
    return PassNeverRuns<MakeRunOnProgramConstIn<Pass>>{};
  }
}

template <class Pass, class... Roots>
constexpr std::array<Rule::Apply, sizeof...(Roots)> appliers(Set<Roots...>) {
  return {
      &apply_rule<Pass, std::conditional_t<TakesMatch<const Pass&, Roots, Emits<Pass>>, Match<Roots>, const Node&>>...};
}

template <class Pass>
Step step_of(const Pass& pass) {
  static_assert(is_spelt_right<Pass>());
  if constexpr (requires { pass.erased(); }) {
    Step step = pass.erased();
    step.contract = &contract_of<Pass>;
    return step;
  } else if constexpr (requires { &Pass::run_on_program; }) {
    return {.contract = &contract_of<Pass>, .pass = erase_type(pass), .on_program = &apply_to_program<Pass>};
  } else if constexpr (std::is_invocable_v<const Pass&, Graph&>) {
    return {.contract = &contract_of<Pass>, .pass = erase_type(pass), .on_graph = &apply_to_graph<Pass>};
  } else {
    static_assert(can_run_rules<Pass>(Flat<Matches<Pass>>{}));
    static constexpr auto apply = appliers<Pass>(Flat<Matches<Pass>>{});
    return {&contract_of<Pass>, erase_type(pass), apply.data(), HandlesQuantizedTypes<Pass>};
  }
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

inline PassResult run_steps(const Steps& steps, Graph& graph, const Observers& observers) {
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

}  // namespace detail

}  // namespace lowering

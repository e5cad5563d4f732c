// A pass without its type, and how it is run.
//
// A pass has one of these call operators:
//   Value operator()(Match<Op>, Builder<emits>) const    a rule for a member of `matches`; or Values, or a Rewrite
//   Value operator()(const Node&, Builder<emits>) const  the same, for members without an overload of their own
//   PassResult operator()(Graph&) const                  for the graph and each subgraph
//   PassResult run_on_program(Graph&) const              once; it sees to subgraphs itself
//
// A rule that knows nothing of scales would lose them. So it is not shown a node that computes on quantized types,
// unless its pass has `static constexpr bool handles_quantized_types = true`.
#pragma once

#include "driver.hpp"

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

using Observers = List<Observer*>;

namespace detail {

struct Step {
  const Contract* contract;
  List<Rule> rules = {};
  Erased pass = {};  // one that has no rules
  PassResult (*on_graph)(const void* pass, Graph&) = nullptr;
  PassResult (*on_program)(const void* pass, Graph&) = nullptr;
  List<Step> members = {};  // of a group
};

using Steps = List<Step>;

inline Step grouped(const Steps& members) {
  Step group{nullptr};
  for (const Step& member : members) {
    require(!member.pass, {member.contract->name, " has no rules, so it cannot run in a group"});
    group.rules = std::move(group.rules) + member.rules;
  }
  group.members = members;
  return group;
}

inline bool has_quantized_types(const Node& node) {
  for (Int i = 0; i < node.operand_count(); ++i) {
    if (node.operand(i).type().quantization && !is_constant(node.operand(i))) return true;
  }
  return !node.types().empty() && node.types()[0].quantization;
}

template <class Pass, class Root>
Rewrite apply_rule(const void* erased, const Node& node, Graph& graph) {
  const Pass& pass = *static_cast<const Pass*>(erased);
  if (!requires { Pass::handles_quantized_types; } && has_quantized_types(node)) return decline();
  const Builder<Emits<Pass>> builder(graph, node.source());
  if constexpr (!std::is_same_v<Root, AnyOp> && item<Root>().op != type_id<AnyOp>) {
    if constexpr (std::is_invocable_v<const Pass&, Match<Root>, decltype(builder)>) {
      return pass(Match<Root>(node), builder);
    } else {
      return pass(node, builder);
    }
  } else {
    return pass(node, builder);
  }
}

template <class Pass>
PassResult apply_to_graph(const void* pass, Graph& graph) {
  return (*static_cast<const Pass*>(pass))(graph);
}

template <class Pass>
PassResult apply_to_program(const void* pass, Graph& graph) {
  return static_cast<const Pass*>(pass)->run_on_program(graph);
}

template <class Pass, class... Roots>
List<Rule> rules_of(const Erased& pass, Set<Roots...>) {
  return {Rule{item<Roots>(), contract_of<Pass>.name, pass, &apply_rule<Pass, Roots>}...};
}

template <class Pass>
Step step_of(const Pass& pass) {
  Step step{&contract_of<Pass>};
  if constexpr (requires { pass.erased(); }) {
    step = pass.erased();
    step.contract = &contract_of<Pass>;
  } else if constexpr (requires { &Pass::run_on_program; }) {
    step.pass = erase_type(pass);
    step.on_program = &apply_to_program<Pass>;
  } else if constexpr (std::is_invocable_v<const Pass&, Graph&>) {
    step.pass = erase_type(pass);
    step.on_graph = &apply_to_graph<Pass>;
  } else {
    step.rules = rules_of<Pass>(erase_type(pass), Flat<Matches<Pass>>{});
  }
  return step;
}

inline PassResult run_in_graph(const Step& step, Graph& graph) {
  PassResult result;
  if (step.on_graph != nullptr) result += step.on_graph(step.pass.get(), graph);
  if (!step.rules.empty()) result += {Driver(graph, step.rules).run(step.contract->removes)};
  for (const Subgraph& subgraph : graph.subgraphs()) result += run_in_graph(step, *subgraph);

  // A contract is only a promise. Nodes that a rule declined keep the reason that it gave.
  for (const Node* node : candidates_for(graph, step.contract->removes)) {
    if (const Item* left = first_match(step.contract->removes, *node))
      graph.refuse(*node, text({step.contract->name, " should have removed this ", left->name}));
  }
  return result;
}

inline PassResult run_steps(const Steps& steps, Graph& graph, const Observers& observers) {
  PassResult total;
  for (const Step& step : steps) {
    for (Observer* observer : observers) observer->before(*step.contract, graph);
    PassResult result = step.on_program != nullptr ? step.on_program(step.pass.get(), graph) : PassResult{};
    result += run_in_graph(step, graph);
    for (Observer* observer : observers) observer->after(*step.contract, graph, result);
    total += result;
  }
  return total;
}

}  // namespace detail

}  // namespace lowering

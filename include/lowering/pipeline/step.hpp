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

#include <lowering/support/callback.hpp>
#include <lowering/support/erased.hpp>

#include "idle_passes.hpp"
#include "misspellings.hpp"
#include "rewrite.hpp"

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
    if constexpr (!requires { Pass::members; }) step.contract = &contract_of<Pass>;  // a group has made its own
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

PassResult run_steps(const Steps& steps, Graph& graph, const Observers& observers);

/// The step of rules that run together.
Step grouped(Steps members);

}  // namespace detail

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "step-inl.hpp"
#endif

// What the kit checks of every pass without being asked.
#pragma once

#include <range/v3/algorithm/count_if.hpp>
#include <set>
#include <source_location>
#include <stdexcept>

#include "../eval/compare.hpp"
#include "../eval/interpreter.hpp"
#include "../ir/print.hpp"
#include "../ir/verify.hpp"
#include "../pipeline/step.hpp"

namespace lowering::testing {

/// The place in a test that a failure is reported at.
using Caller = std::source_location;

/// A check that failed. It is no Error, so that a test which expects a refusal cannot mistake one for the other.
class Failure : public std::logic_error {
 public:
  Failure(const Caller& where, const std::string& what)
      : std::logic_error(detail::text({where.file_name(), ":", where.line(), ": ", what})) {}
};

/// What the kit checks after each pass, and how closely values must agree.
struct Checks {
  bool values = true;       ///< the interpreter gives the same outputs as before
  double tolerance = 1e-5;  ///< as a share of an output's range
  bool contract = true;     ///< the pass does what it declares
  bool second_run = true;   ///< running it again changes nothing
};

/// How many nodes of a graph and its subgraphs have an op or a form.
inline Int count(const Graph& graph, const detail::Item& item) {
  const Nodes nodes = all_nodes(graph);
  return ranges::count_if(nodes, [&](const Node* node) { return item.matches(*node); });
}

template <class Item>
Int count(const Graph& graph) {
  return count(graph, detail::item<Item>());
}

/// Watches one run of `steps`, and throws an Error at the first pass that fails a check.
class Auditor : public Observer {
 public:
  Auditor(detail::Steps steps, const Graph& graph, Tensors inputs, const Checks& checks)
      : steps_(std::move(steps)), checks_(checks), inputs_(std::move(inputs)) {
    verify(graph);
    if (checks.values) wanted_ = interpret(graph, inputs_);
    remember(graph);
  }

  void before(const Contract& pass, const Graph& graph) override {
    if (!checks_.contract) return;
    for (const detail::Item& item : pass.needs_absent)
      require(count(graph, item) == 0, {label_of(pass), " needs ", item.name, " absent"});
    forbidden_.clear();
    for (const detail::Item& form : pass.never_adds) {
      if (count(graph, form) == 0) forbidden_.push_back(form);
    }
  }

  void after(const Contract& pass, const Graph& graph, const PassResult& result) override {
    const detail::Step& step = steps_[next_step_++];
    try {
      if (checks_.contract) check_removes(pass, graph);
      if (!result.changed) return require(ids_of(graph) == ids_, {"it changed the graph, but says that it did not"});
      verify(graph);
      if (checks_.contract) check_emits(pass, graph);
      if (checks_.values) check_values(graph);
      if (checks_.second_run) check_second_run(step, graph);
    } catch (const Error& error) {
      throw Error(label_of(pass) + ": " + error.what());
    }
    remember(graph);
  }

 private:
  static Ints ids_of(const Graph& graph) {
    Ints ids;
    for (const Node* node : all_nodes(graph)) ids.push_back(node->id());
    return ids;
  }

  void remember(const Graph& graph) {
    ids_ = ids_of(graph);
    ops_.clear();
    for (const Node* node : all_nodes(graph)) ops_.insert(node->op().id);
  }

  static void check_removes(const Contract& pass, const Graph& graph) {
    if (pass.removes.empty()) return;
    for (const Node* node : all_nodes(graph))
      require(!detail::matches_any(pass.removes, *node), {"it left ", *node, ": ", node->refusal()});
  }

  void check_emits(const Contract& pass, const Graph& graph) const {
    for (const Node* node : all_nodes(graph)) {
      const bool is_declared =
          detail::has(pass.emits, node->op().id) || detail::has(pass.emits, detail::type_id<AnyOp>);
      require(is_declared || node->is_leaf() || ops_.contains(node->op().id),
              {"it made ", node->op().name, ", which is not among its emits"});
    }
    for (const detail::Item& form : forbidden_)
      require(count(graph, form) == 0, {"it made ", form.name, ", which it says it never adds"});
  }

  void check_values(const Graph& graph) const {
    const std::optional<std::string> wrong = difference(interpret(graph, inputs_), wanted_, checks_.tolerance);
    if (wrong) fail({"the values change: ", *wrong});
  }

  static void check_second_run(const detail::Step& step, const Graph& graph) {
    Graph again = clone(graph);
    if (detail::run_steps({step}, again, {}).changed)
      throw Error("a second run changes the graph again, to\n" + to_string(again));
  }

  detail::Steps steps_;
  Int next_step_ = 0;
  Checks checks_;
  Tensors inputs_, wanted_;
  Ints ids_;  // of the graph as the last pass left it
  std::set<detail::TypeId> ops_;
  List<detail::Item> forbidden_;
};

}  // namespace lowering::testing

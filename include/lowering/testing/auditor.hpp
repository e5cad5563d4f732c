// Checks each pass of a run as it ends.
#pragma once

#include <lowering/ir/verify.hpp>
#include <set>

#include "checks.hpp"

namespace lowering::detail {

/// Watches one run of `steps`, and throws an Error at the first pass that fails a check.
class Auditor : public Observer {
 public:
  Auditor(Steps steps, const Graph& graph, Tensors inputs, const testing::Checks& checks)
      : steps_(std::move(steps)), checks_(checks), inputs_(std::move(inputs)) {
    verify(graph);
    if (checks.values) wanted_ = interpret(graph, inputs_);
    remember(graph);
  }

  void before(const Contract& pass, const Graph& graph) override {
    if (!checks_.contract) return;
    for (const Item& item : pass.needs_absent)
      require(testing::count(graph, item) == 0, {label_of(pass), " needs ", item.name, " absent"});
    forbidden_.clear();
    for (const Item& form : pass.never_adds) {
      if (testing::count(graph, form) == 0) forbidden_.push_back(form);
    }
  }

  void after(const Contract& pass, const Graph& graph, const PassResult& result) override {
    const Step& step = steps_[next_step_++];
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
      require(!matches_any(pass.removes, *node), {"it left ", *node, ": ", node->refusal()});
  }

  void check_emits(const Contract& pass, const Graph& graph) const {
    for (const Node* node : all_nodes(graph)) {
      const bool is_declared = has(pass.emits, node->op().id) || has(pass.emits, type_id<AnyOp>);
      require(is_declared || node->is_leaf() || ops_.contains(node->op().id),
              {"it made ", node->op().name, ", which is not among its emits"});
    }
    for (const Item& form : forbidden_)
      require(testing::count(graph, form) == 0, {"it made ", form.name, ", which it says it never adds"});
  }

  void check_values(const Graph& graph) const {
    const std::optional<std::string> wrong = difference(interpret(graph, inputs_), wanted_, checks_.tolerance);
    if (wrong) fail({"the values change: ", *wrong});
  }

  static void check_second_run(const Step& step, const Graph& graph) {
    Graph again = clone(graph);
    if (run_steps({step}, again, {}).changed)
      throw Error("a second run changes the graph again, to\n" + to_string(again));
  }

  Steps steps_;
  Int next_step_ = 0;
  testing::Checks checks_;
  Tensors inputs_, wanted_;
  Ints ids_;  // of the graph as the last pass left it
  std::set<TypeId> ops_;
  List<Item> forbidden_;
};

}  // namespace lowering::detail

// Applies rewrite rules to a graph until none fires.
//
// It visits only nodes of the ops that the rules are rooted at, and after a change only that change's neighbours.
#pragma once

#include "rewrite.hpp"

namespace lowering::detail {

inline bool has_quantized_types(const Node& node) {
  for (Int i = 0; i < node.operand_count(); ++i) {
    if (node.operand(i).type().quantization && !is_constant(node.operand(i))) return true;
  }
  return !node.types().empty() && node.types()[0].quantization;
}

class Driver {
 public:
  Driver(Graph& graph, const List<Rule>& rules) : graph_(graph), rules_(rules) {}

  /// It starts at the nodes with these ids. True if a rule fired.
  /// What is left of `must_go` is marked as refused, with the reason that its rule gave.
  bool run(const Ints& candidates, Items must_go) {
    queue_ = graph_.nodes_at(candidates);
    visits_.extend_to(graph_.id_limit());
    for (const Int id : candidates) visits_[id].queued = true;
    for (const Node* node : Prefetched(queue_)) {  // it grows meanwhile
      visit_of(*node).queued = false;
      if (node->is_alive() && node->is_used()) visit(*node);
    }
    for (const auto& [id, reason] : reasons_) {
      const Node& node = graph_.node(id);
      if (node.is_alive() && matches_any(must_go, node)) graph_.refuse(node, reason);
    }
    return changed_;
  }

 private:
  struct Visit {
    bool queued = false;
    std::int16_t generation = 0;  // how many rewrites in a row led to this node
  };

  static constexpr std::int16_t most_generations = 200;

  Visit& visit_of(const Node& node) {
    if (node.id() >= visits_.length()) visits_.extend_to(graph_.id_limit());
    return visits_[node.id()];
  }

  void enqueue(const Node& node) {
    if (!std::exchange(visit_of(node).queued, true)) queue_.push_back(&node);
  }

  const List<const Rule*>& rules_for(TypeId op) {
    if (const List<const Rule*>* known = rules_by_op_.find(static_cast<Int>(op))) return *known;
    List<const Rule*>& found = rules_by_op_[static_cast<Int>(op)];
    for (const Rule& rule : rules_) {
      if (rule.root.op == op || rule.root.op == type_id<AnyOp>) found.push_back(&rule);
    }
    return found;
  }

  void visit(const Node& node) {
    const bool is_quantized = graph_.ever_had_quantized_types() && has_quantized_types(node);
    for (const Rule* each : rules_for(node.op().id)) {
      const Rule& rule = *each;
      if (is_quantized && !rule.handles_quantized_types) continue;
      if (rule.root.is_ruled_out_of(graph_) || !rule.root.matches(node)) continue;
      const Int first_new = graph_.id_limit();
      const Rewrite rewrite = attempt(rule, node);

      const bool fires = !rewrite.declined() && rewrite.values() != node.results();
      if (fires) commit(rule, node, rewrite.values(), first_new);
      if (!rewrite.reason().empty()) reasons_.insert(node.id(), rewrite.reason());
      for (Int id = graph_.id_limit() - 1; id >= first_new; --id) graph_.erase_if_unused(graph_.node(id));
      if (fires) return erase(node);
    }
  }

  /// Only a Refusal is a rule's way to decline. To swallow any other error would hide a damaged file or a bug.
  Rewrite attempt(const Rule& rule, const Node& node) {
    try {
      return rule.apply(rule.pass, node, graph_);
    } catch (const Refusal& refusal) {
      return decline({refusal.what()});
    } catch (const FileError&) {
      throw;
    } catch (const Error& error) {
      const Problem problem = node.problem(text({"a bug in the pass ", rule.pass_name, ": ", error.what()}));
      throw Error(to_string(problem), {problem});
    }
  }

  void commit(const Rule& rule, const Node& node, const Values& values, Int first_new) {
    require(values.size() == node.types().size(), {rule.pass_name, " gave ", values.size(), " values for ", node});
    const auto generation = static_cast<std::int16_t>(visit_of(node).generation + 1);
    if (generation > most_generations / 2 && !restless_.contains(rule.pass_name)) restless_.push_back(rule.pass_name);
    require(generation < most_generations,
            {"rewriting does not settle at ", node, "; still firing: ", join(restless_)});
    for (Int id = first_new; id < graph_.id_limit(); ++id) {
      visit_of(graph_.node(id)).generation = generation;
      enqueue(graph_.node(id));
    }
    for (const Node* user : node.users()) {
      require(user->id() < first_new, {rule.pass_name, " made a replacement that reads the node it replaces: ", node});
      enqueue(*user);
      // Some rules look back through a unary op. Only a sole reader can absorb one.
      if (user->operand_count() != 1 || user->types().size() != 1 || user->result().use_count() != 1) continue;
      for (const Node* next : user->users()) enqueue(*next);
    }
    for (const Value old : node.results()) {
      if (old.use_count() == 0) continue;
      const Value replacement = values[old.index()];
      require(replacement && equal_in_example(replacement.type(), old.type()),
              {rule.pass_name, " changed the type of ", node});
      graph_.replace(old, replacement);
    }
    changed_ = true;
  }

  /// A node that is left with one reader may now be absorbed by it.
  void erase(const Node& node) {
    for (const Node* lonely : graph_.erase_if_unused(node)) {
      if (lonely->is_leaf()) continue;
      for (const Node* user : lonely->users()) enqueue(*user);
    }
  }

  Graph& graph_;
  const List<Rule>& rules_;
  Dictionary<Int, List<const Rule*>> rules_by_op_;
  Nodes queue_;
  List<Visit> visits_;
  Dictionary<Int, std::string> reasons_;  // by node
  List<std::string_view> restless_;
  bool changed_ = false;
};

}  // namespace lowering::detail

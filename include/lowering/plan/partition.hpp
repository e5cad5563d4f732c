// Cuts a graph into the regions that a device takes whole, and what stays outside them.
//
// A node's stage is how often the longest way to it has left the device. The nodes of one stage that the device takes
// form a region. No way leads out of a region and back into it, and a way through the outside leads from each region to
// the next, so no two could be one.
#pragma once

#include <lowering/pipeline/pipeline.hpp>

#include "../../ops/composite.hpp"

namespace lowering {

/// What partition() did.
struct Partitioning {
  List<Subgraph> regions;  ///< the bodies of the Region nodes, in an order in which they can run
  List<Problem> outside;   ///< why each other node stayed
};

namespace detail {

template <class Deferred>
class Partitioner {
 public:
  Partitioner(const Graph& graph, const Acceptance& device, Partitioning& report)
      : graph_(graph), device_(device), report_(report) {
    for (const Node* node : graph.order()) {
      if (!node->is_leaf()) assign_stage(*node);
    }
  }

  Graph partitioned() {
    Graph whole;
    for (Int i = 0; i < graph_.inputs().length(); ++i)
      copies_[graph_.inputs()[i]] = whole.add_input(graph_.input_name(i), graph_.inputs()[i].type());
    for (const Stage& stage : stages_) {
      for (const Node* node : stage.outside) copy_outside(*node, whole);
      if (!stage.inside.empty()) add_region(stage.inside, whole);
    }
    for (const auto& [name, value] : graph_.outputs()) whole.add_output(copy_of(value, whole, copies_), name);
    for (const State& state : graph_.states()) whole.add_state(state);
    whole.set_provenance(graph_.provenance());
    return whole;
  }

 private:
  /// What stays outside runs first.
  struct Stage {
    Nodes outside, inside;
  };

  struct Place {
    Int stage = 0;
    bool is_inside = false;
  };

  void assign_stage(const Node& node) {
    const std::string reason = objection_to(node);
    Place place{0, reason.empty()};
    for (const Value operand : node.operands()) {
      const Place& from = places_[operand];
      place.stage = std::max(place.stage, from.stage + (from.is_inside && !place.is_inside ? 1 : 0));
    }
    for (const Value result : node.results()) places_[result] = place;
    stages_.extend_to(place.stage + 1);
    (place.is_inside ? stages_[place.stage].inside : stages_[place.stage].outside).push_back(&node);
    if (!place.is_inside) report_.outside.push_back(node.problem(reason));
  }

  std::string objection_to(const Node& node) const {
    if (std::string reason = device_.objection(node); !reason.empty()) return reason;
    for (const Value operand : node.operands()) {
      if (operand.node().is<Constant>() && !is_constant(operand)) return operand.node().refusal();
    }
    for (const Subgraph& subgraph : node.subgraphs()) {
      const List<Problem> problems = problems_of(*subgraph, device_);
      if (!problems.empty()) return "in its subgraph, " + problems[0].reason;
    }
    return {};
  }

  /// Each graph that reads a constant gets a view of its own.
  static Value copy_of(Value value, Graph& into, ValueMap<Value>& copies) {
    if (!copies[value]) copies[value] = copy_node(into, value.node(), {})[0];
    return copies[value];
  }

  void copy_outside(const Node& node, Graph& whole) {
    Values operands;
    for (const Value operand : node.operands()) operands.push_back(copy_of(operand, whole, copies_));
    if (node.subgraphs().empty() || node.is<Region>()) return copies_.set(node, copy_node(whole, node, operands));
    const auto cut = [&](const Graph& inner) { return Partitioner(inner, device_, report_).partitioned(); };
    copies_.set(node, whole.add_like(node, operands, with_subgraphs(node, cut)).results());
  }

  void add_region(const Nodes& nodes, Graph& whole) {
    RegionArgs region{{}, std::make_shared<Graph>()};
    Graph& body = *region.body;
    body.set_provenance({.weights = graph_.provenance().weights});
    ValueMap<Value> inner;
    ValueMap<Int> reads_inside;
    for (const Node* node : nodes) {
      Values operands;
      for (const Value operand : node->operands()) {
        if (!inner[operand] && !operand.node().is<Constant>()) {
          inner[operand] = body.add_input(text({"input_", region.operands.size()}), operand.type());
          region.operands.push_back(copies_[operand]);
        }
        operands.push_back(copy_of(operand, body, inner));
        ++reads_inside[operand];
      }
      inner.set(*node, copy_node(body, *node, operands));
    }
    Values leaving;
    for (const Node* node : nodes) leaving.append(node->results());
    leaving.erase_if([&](Value value) { return reads_inside[value] == value.use_count(); });
    for (const Value value : leaving) body.add_output(inner[value]);

    const Node& call = whole.add(op_info<Region>, region);
    for (Int i = 0; i < leaving.length(); ++i) copies_[leaving[i]] = call.result(i);
    report_.regions.push_back(region.body);
  }

  const Graph& graph_;
  const Acceptance& device_;
  Partitioning& report_;
  ValueMap<Place> places_;
  List<Stage> stages_;
  ValueMap<Value> copies_;
};

}  // namespace detail

/// Puts what `Target` takes into Region nodes, also inside the branches and loops that stay outside. The reasons for
/// those call it `subject`.
template <class Target>
Partitioning partition(Graph& graph, std::string_view subject = detail::Acceptance{}.subject) {
  detail::Acceptance device = detail::acceptance_of<Target>;
  device.subject = subject;
  Partitioning report;
  graph.erase_unused();
  graph = detail::Partitioner<detail::Dependent<void, Target>>(graph, device, report).partitioned();
  return report;
}

/// The same as a pass. Its notes say why nodes stayed outside.
template <class Target>
struct Partition {
  using emits = Set<Region, SameOps>;

  PassResult run_on_program(Graph& graph) const {
    PassResult result{true};
    for (const Problem& problem : partition<Target>(graph).outside)
      result += {false, {detail::text({"left outside: ", problem.source.op, ", since ", problem.reason})}};
    return result;
  }
};

}  // namespace lowering

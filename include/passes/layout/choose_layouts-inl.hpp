// Puts a graph to the layout solver, and rebuilds it as that has chosen.
#pragma once

#include "axis_groups.hpp"
#include "choose_layouts.hpp"
#include "layout_solver.hpp"

namespace lowering {

namespace detail {

class LayoutProblem {
 public:
  explicit LayoutProblem(const Graph& graph) {
    const Nodes order = graph.order();
    for (const Node* node : Prefetched(order)) {
      if (node->is<Constant>()) continue;
      node->is<Permute>() && !has_quantized_types(*node) ? add_alias(Match<Permute>(*node)) : add_node(*node);
    }
    for (const Value output : graph.output_values()) add_fixed(output);
  }

  struct Flexible {
    const Node* node;
    Int site;
  };

  const List<Flexible>& flexible() const { return flexible_; }
  LayoutSolver solver() {
    aliases_ = {};
    return LayoutSolver(std::move(sites_), true);
  }

 private:
  /// A value as a tensor of the problem, with its axes in some order.
  struct Alias {
    Int tensor = -1;  // a constant, unless set
    Ints axes;
  };

  void add_alias(Match<Permute> permutation) {
    const Alias source = aliases_[permutation->self];
    if (source.tensor >= 0) aliases_[permutation.result()] = {source.tensor, source.axes.picked(permutation->dims)};
  }

  void add_tensor(Value value) {
    constexpr Int overhead = 4096;  // bytes' worth of running any operator, so that of equal choices the shorter wins
    LayoutTensor tensor{{}, bytes_of(value.dtype(), product(example_sizes(value.shape()))) + overhead};
    for (std::size_t axis = 0; const Size& size : value.shape()) tensor.units[axis++] = size == 1;
    aliases_[value] = {sites_.add_tensor(tensor), iota(value.rank())};
  }

  void add_port(Value value, List<Ints> groups) {
    const Alias& alias = aliases_[value];
    if (alias.tensor < 0) return;
    for (Ints& axes : groups) {
      for (Int& axis : axes) axis = alias.axes[axis];
    }
    sites_.add_port(alias.tensor, groups);
  }

  void add_fixed(Value value) {
    if (aliases_[value].tensor < 0) return;
    sites_.add_site({0}, true);
    add_port(value, {iota(value.rank())});
  }

  void add_node(const Node& node) {
    for (const Value result : node.results()) add_tensor(result);
    const std::optional<AxisGroups> groups = axis_groups(node);
    if (!groups || has_quantized_types(node)) {  // rebuilding would lose its scales
      for (const Value value : node.operands() + node.results()) add_fixed(value);
      return;
    }
    for (Int i = 0; i < node.operand_count(); ++i) {
      if (!groups->operands[i]) add_fixed(node.operand(i));
    }
    flexible_.push_back({&node, sites_.add_site(iota(groups->result.length()), false, groups->last_stays)});
    add_port(node.result(), groups->result);
    for (Int i = 0; i < node.operand_count(); ++i) {
      if (groups->operands[i]) add_port(node.operand(i), *groups->operands[i]);
    }
  }

  ValueMap<Alias> aliases_;
  LayoutSites sites_;
  List<Flexible> flexible_;
};

}  // namespace detail

LOWERING_INLINE PassResult ChooseLayouts::operator()(Graph& graph) const {
  if (graph.nodes_of<Permute>().empty()) return {};
  detail::LayoutProblem problem(graph);
  detail::LayoutSolver solver = problem.solver();
  solver.solve();

  PassResult result;
  for (const auto& [node, site] : problem.flexible()) {
    const Ints order = solver.order_of(site);
    if (ranges::is_sorted(order)) continue;
    const detail::AxisGroups groups = detail::axis_groups(*node).value();
    graph.replace(node->result(), detail::reordered(Builder<emits>(graph, node->source()), *node, groups, order));
    graph.erase_if_unused(*node);
    result.changed = true;
  }
  return result;
}

}  // namespace lowering

// How the axes of a node's operands and result hang together, and the node with those axes in another order.
#pragma once

#include "../common.hpp"
#include "layout_catalog.hpp"

namespace lowering::detail {

template <>
inline constexpr Int kept_inline<std::optional<List<Ints>>> = 2;

/// A node's own axes are groups of its tensors' axes. An operand without groups keeps its layout.
struct AxisGroups {
  List<std::optional<List<Ints>>> operands;
  List<Ints> result;
  bool last_stays = false;
};

/// `count` groups, the last `rank` of which hold one axis each.
inline List<Ints> trailing_groups(Int rank, Int count) {
  auto groups = List<Ints>::of_length(count);
  for (Int axis = 0; axis < rank; ++axis) groups[count - rank + axis].push_back(axis);
  return groups;
}

/// The smallest runs of axes that hold the same elements before and after.
inline std::optional<AxisGroups> reshape_groups(const Shape& from, const Shape& to) {
  List<Ints> before, after;
  for (Int i = 0, j = 0; i < from.length() || j < to.length();) {
    Ints left, right;
    const bool from_unit = i < from.length() && from[i] == 1, to_unit = j < to.length() && to[j] == 1;
    if (i < from.length() && (from_unit || !to_unit)) left.push_back(i++);
    if (j < to.length() && (to_unit || !from_unit)) right.push_back(j++);
    while (element_count(from.picked(left)) != element_count(to.picked(right))) {
      const bool left_is_short = product(example_sizes(from.picked(left))) < product(example_sizes(to.picked(right)));
      if (left_is_short ? i == from.length() : j == to.length()) return std::nullopt;
      left_is_short ? left.push_back(i++) : right.push_back(j++);
    }
    before.push_back(left);
    after.push_back(right);
  }
  return AxisGroups{{before}, after};
}

inline List<Ints> reduced_groups(const Node& node) {
  const Int rank = node.operand(0).rank();
  if (node.result().rank() == rank) return trailing_groups(rank, rank);
  List<Ints> groups = List<Ints>::filled(rank, {});
  Int next = 0;
  for (const Int axis : other_axes(declared_axes(node), rank)) groups[axis] = {next++};
  return groups;
}

inline List<Ints> gathered_groups(const GatherArgs& picks) {
  List<Ints> groups;
  for (const Int axis : iota(picks.self.rank()))
    groups.push_back({axis < picks.dim ? axis : axis + picks.index.rank() - 1});
  return groups.with(picks.dim, iota(picks.dim, picks.dim + picks.index.rank()));
}

/// Empty if the node needs its tensors as they are.
inline std::optional<AxisGroups> axis_groups(const Node& node) {
  if (node.types().size() != 1 || node.operand_count() == 0 || node.result().shape().contains(0)) return std::nullopt;
  if (node.is<Reshape>()) return reshape_groups(node.operand(0).shape(), node.result().shape());
  const Layout layout = node.op().layout;
  const Int count = (layout == Layout::Pointwise ? node.result() : node.operand(0)).rank();
  if (count < 2) return std::nullopt;
  if (node.is<Gather>())
    return AxisGroups{{trailing_groups(count, count), std::nullopt}, gathered_groups(*Match<Gather>(node))};
  if (layout == Layout::Fixed) return std::nullopt;

  AxisGroups groups{{}, layout == Layout::Reduces ? reduced_groups(node) : trailing_groups(count, count)};
  for (const Value operand : node.operands()) {
    const bool follows = operand.rank() > 0 && (layout != Layout::LastAxis || groups.operands.empty());
    groups.operands.push_back(follows ? std::optional(trailing_groups(operand.rank(), count)) : std::nullopt);
  }
  // Runtimes have a fast softmax for the last axis only.
  groups.last_stays = layout == Layout::LastAxis || (node.is<Softmax>() && Match<Softmax>(node)->dim == count - 1);
  return groups;
}

inline std::any reordered_args(const Node& node, const Ints& order, const Ints& result_layout) {
  if (node.is<Reshape>()) return ReshapeArgs{{}, node.result().shape().picked(result_layout)};
  if (node.is<Gather>())
    return edited_args<Gather>(node, [&](GatherArgs& picks) { picks.dim = order.index_of(picks.dim); });
  std::any args = args_with_axes(node, inverse(order).picked(declared_axes(node)));
  if (node.op().layout != Layout::PerAxis) return args;
  for (const Field& field : node.op().fields(args)) {
    if (Ints* list = field.as<Ints>()) *list = list->picked(order);
    if (Shape* list = field.as<Shape>()) *list = list->picked(order);
  }
  return args;
}

/// Most operands come from a permute that this one undoes.
inline Value permute_once(Builder<Permute> b, Value x, const Ints& dims) {
  const auto inner = made_by<Permute>(x);
  return inner ? permute(b, (*inner)->self, (*inner)->dims.picked(dims)) : permute(b, x, dims);
}

/// Computes what `node` does with its axes in `order`, between permutes that undo the change.
inline Value reordered(Builder<Set<SameOps, Permute, Reshape>> b, const Node& node, const AxisGroups& groups,
                       const Ints& order) {
  Values operands = node.operands();
  for (Int i = 0; i < operands.length(); ++i) {
    if (!groups.operands[i]) continue;
    operands[i] = permute_once(b, operands[i], axes_in_order(*groups.operands[i], order));
    if (node.op().layout != Layout::Pointwise) continue;
    // An operand of lower rank needs ones where the axes that it lacks have gone.
    Shape shape = with_rank(node.operand(i).shape(), order.length()).picked(order);
    while (shape.length() > operands[i].rank() && shape[0] == 1) shape = shape.from(1);
    operands[i] = reshape(b, operands[i], shape);
  }
  const Ints layout = axes_in_order(groups.result, order);
  return permute(b, b.rebuild(node, operands, reordered_args(node, order, layout))[0], inverse(layout));
}

}  // namespace lowering::detail

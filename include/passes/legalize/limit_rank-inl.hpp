// Merges and splits axes around each kind of op.
#pragma once

#include <range/v3/algorithm/none_of.hpp>

#include "limit_rank.hpp"

namespace lowering {

LOWERING_INLINE Values LimitRank::operator()(const Node& node, Builder<emits> b) const {
  Values results = at_low_rank(node, b);
  for (Int i = 0; i < results.length(); ++i) results[i] = reshape(b, results[i], node.result(i).shape());
  return results;
}

LOWERING_INLINE Values LimitRank::at_low_rank(const Node& node, Builder<emits> b) {
  const Value x = node.operand(0);
  if (node.is<MatMul>()) return {detail::product_with_batch_rank(b, node, 2)};
  if (node.is<Gather>())
    return {gather(b, detail::around_axis(b, x, Match<Gather>(node)->dim), 1, flatten(b, node.operand(1)))};
  switch (node.op().layout) {
    case Layout::Pointwise: return {detail::pointwise_at_rank(b, node, HighRank::limit)};
    case Layout::PerAxis: return {per_axis(node, b)};
    case Layout::HasAxes:
    case Layout::Reduces: return {node.args_if<ReduceArgs>() != nullptr ? reduction(node, b) : along_one_axis(node, b)};
    default: return b.rebuild(node, node.operands().with(0, merge_axes(b, x, 0, x.rank() - 1)));
  }
}

LOWERING_INLINE Value LimitRank::along_one_axis(const Node& node, Builder<emits> b) {
  const Ints axes = declared_axes(node);
  require(axes.length() == 1, {"its rank cannot be lowered"});
  const Int axis = axes[0];
  Values operands = node.operands();
  for (Value& x : operands) x = axis == x.rank() - 1 ? merge_axes(b, x, 0, axis) : detail::around_axis(b, x, axis);
  return b.rebuild(node, operands, args_with_axes(node, {1}))[0];
}

LOWERING_INLINE Value LimitRank::reduction(const Node& node, Builder<emits> b) {
  const auto& args = node.args<ReduceArgs>();
  Ints kinds = Ints::filled(args.self.rank(), 0);
  for (const Int axis : args.dim) kinds[axis] = 1;
  const detail::AxisRuns runs(args.self.shape(), kinds);
  Value x = reshape(b, args.self, runs.merged(args.self.shape()));
  Ints axes = iota(runs.count());
  axes.erase_if([&](Int run) { return kinds[runs.firsts()[run]] == 0; });
  if (axes.empty()) return x;
  if (x.rank() <= HighRank::limit) return b.rebuild(node, {x}, ReduceArgs{x, axes, true})[0];
  for (const Int axis : axes) {
    const Value lanes = detail::around_axis(b, x, axis);
    x = reshape(b, b.rebuild(node, {lanes}, ReduceArgs{lanes, {1}, true})[0], x.shape().with(axis, 1));
  }
  return x;
}

LOWERING_INLINE Value LimitRank::per_axis(const Node& node, Builder<emits> b) {
  Value x = node.operand(0);
  const Shape& wanted = node.result().shape();
  while (x.shape() != wanted) {
    Ints kinds = Ints::filled(x.rank(), 0);
    Shape next = x.shape();
    for (Int axis = 0; axis < x.rank(); ++axis) {
      if (next[axis] == wanted[axis] || detail::AxisRuns(x.shape(), kinds.with(axis, -1)).count() > HighRank::limit)
        continue;
      kinds[axis] = -1;
      next[axis] = wanted[axis];
    }
    const detail::AxisRuns runs(x.shape(), kinds);
    const Value merged = reshape(b, x, runs.merged(x.shape()));
    x = reshape(b, b.rebuild(node, {merged}, on_runs(node, runs, kinds, runs.merged(next)))[0], next);
  }
  return x;
}

LOWERING_INLINE std::any LimitRank::on_runs(const Node& node, const detail::AxisRuns& runs, const Ints& kinds,
                                            const Shape& sizes) {
  const auto chosen = [&]<class Item>(const List<Item>& given, Int neutral) {
    List<Item> items;
    for (const Int axis : runs.firsts()) items.push_back(kinds[axis] < 0 ? given[axis] : Item(neutral));
    return items;
  };
  if (node.is<Expand>()) return ExpandArgs{{}, sizes};
  if (node.is<Slice>())
    return SliceArgs{{}, chosen(Match<Slice>(node)->starts, 0), sizes, chosen(Match<Slice>(node)->steps, 1)};
  require(node.is<Pad>(), {"its rank cannot be lowered"});
  const Match<Pad> padded(node);
  return PadArgs{{}, chosen(padded->before, 0), chosen(padded->after, 0), padded->value};
}

}  // namespace lowering

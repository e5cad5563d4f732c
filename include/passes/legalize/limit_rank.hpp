#pragma once

#include <range/v3/algorithm/none_of.hpp>

#include "../common.hpp"

namespace lowering {

namespace detail {

/// Runs of neighbouring axes.
class AxisRuns {
 public:
  /// Axes of one kind join a run, except for negative kinds. Axes of size 1 in `shape` join whatever run is open.
  AxisRuns(const Shape& shape, const Ints& kinds) {
    for (Int axis = 0; axis < shape.length(); ++axis) {
      if (shape[axis] == 1 && kinds[axis] >= 0) continue;
      if (firsts_.empty() || kinds[axis] < 0 || kinds[axis] != kinds[firsts_.back()]) firsts_.push_back(axis);
    }
    if (firsts_.empty()) firsts_.push_back(0);
  }

  Int count() const { return firsts_.length(); }

  /// The first axis of each run.
  const Ints& firsts() const { return firsts_; }

  Shape merged(const Shape& shape) const {
    Shape sizes;
    for (Int run = 0; run < count(); ++run) {
      sizes.push_back(
          element_count(shape.first(run + 1 < count() ? firsts_[run + 1] : shape.length()).from(firsts_[run])));
    }
    return sizes;
  }

 private:
  Ints firsts_;
};

/// For each axis of `shape`, a bit for each of `shapes` that is broadcast along it.
inline Ints broadcast_kinds(const Shape& shape, const List<Shape>& shapes) {
  Ints kinds = Ints::filled(shape.length(), 0);
  for (const Shape& each : shapes) {
    const Shape aligned = with_rank(each, shape.length());
    for (Int axis = 0; axis < shape.length(); ++axis) kinds[axis] = kinds[axis] * 2 + (aligned[axis] == 1 ? 1 : 0);
  }
  return kinds;
}

using RankOps = Set<SameOps, Reshape, Expand>;

inline Value pointwise_at_rank(Builder<RankOps> b, const Node& node, Int limit) {
  const Shape& shape = node.result().shape();
  Values operands = node.operands();
  List<Shape> shapes;
  for (const Value operand : operands) shapes.push_back(operand.shape());
  const AxisRuns runs(shape, broadcast_kinds(shape, shapes));
  for (Value& operand : operands) {
    if (element_count(operand.shape()) == 1 && element_count(shape) != 1) {
      operand = reshape(b, operand, {});
    } else {
      operand = runs.count() <= limit ? reshape(b, operand, runs.merged(with_rank(operand.shape(), shape.length())))
                                      : flatten(b, expand(b, operand, shape));
    }
  }
  return b.rebuild(node, operands)[0];
}

/// [before, axis, after]
inline Value around_axis(Builder<Reshape> b, Value x, Int axis) {
  return merge_axes(b, merge_axes(b, x, axis + 1, x.rank()), 0, axis);
}

/// A product whose batch axes are merged into at most `limit`, and exactly 1 if that is the limit.
inline Value product_with_batch_rank(Builder<RankOps> b, const Node& node, Int limit) {
  const auto batch_of = [](Value x) { return x.shape().first(x.rank() - 2); };
  const Shape batch = batch_of(node.result());
  const Ints kinds = broadcast_kinds(batch, {batch_of(node.operand(0)), batch_of(node.operand(1))});
  Values operands = node.operands();
  for (Value& x : operands) {
    const Shape matrix = x.shape().last(2);
    if (limit > 1 && AxisRuns(batch, kinds).count() <= limit) {
      x = reshape(b, x, AxisRuns(batch, kinds).merged(with_rank(batch_of(x), batch.length())) + matrix);
    } else {
      x = reshape(b, expand(b, x, batch + matrix), Shape{element_count(batch)} + matrix);
    }
  }
  return reshape(b, b.rebuild(node, operands)[0], node.result().shape());
}

}  // namespace detail

/// Keeps every op at rank 4 or less, where accelerators take it and every CPU kernel is right.
///
/// Neighbouring axes that an op treats alike are merged. Where that is not enough, the op is done in several steps.
/// Only reshapes keep a higher rank, and those between two ops merge away.
struct LimitRank {
  using removes = Set<HighRank>;
  using emits = Set<detail::RankOps, Gather>;
  using prefers = Optimized;

  Values operator()(const Node& node, Builder<emits> b) const {
    Values results = at_low_rank(node, b);
    for (Int i = 0; i < results.length(); ++i) results[i] = reshape(b, results[i], node.result(i).shape());
    return results;
  }

 private:
  static Values at_low_rank(const Node& node, Builder<emits> b) {
    const Value x = node.operand(0);
    if (node.is<MatMul>()) return {detail::product_with_batch_rank(b, node, 2)};
    if (node.is<Gather>())
      return {gather(b, detail::around_axis(b, x, Match<Gather>(node)->dim), 1, flatten(b, node.operand(1)))};
    switch (node.op().layout) {
      case Layout::Pointwise: return {detail::pointwise_at_rank(b, node, HighRank::limit)};
      case Layout::PerAxis: return {per_axis(node, b)};
      case Layout::HasAxes:
      case Layout::Reduces:
        return {node.args_if<ReduceArgs>() != nullptr ? reduction(node, b) : along_one_axis(node, b)};
      default: return b.rebuild(node, node.operands().with(0, merge_axes(b, x, 0, x.rank() - 1)));
    }
  }

  static Value along_one_axis(const Node& node, Builder<emits> b) {
    const Ints axes = declared_axes(node);
    require(axes.length() == 1, {"its rank cannot be lowered"});
    const Int axis = axes[0];
    Values operands = node.operands();
    for (Value& x : operands) x = axis == x.rank() - 1 ? merge_axes(b, x, 0, axis) : detail::around_axis(b, x, axis);
    return b.rebuild(node, operands, args_with_axes(node, {1}))[0];
  }

  static Value reduction(const Node& node, Builder<emits> b) {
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

  /// A slice, pad or expand: as many of the axes that it changes as fit, at a time.
  static Value per_axis(const Node& node, Builder<emits> b) {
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

  /// The node's arguments for the runs of negative kind, and arguments that change nothing for the others.
  static std::any on_runs(const Node& node, const detail::AxisRuns& runs, const Ints& kinds, const Shape& sizes) {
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
};

/// LimitRank for the ops that are above the limit of a target. The others stay as they are.
template <class Target>
struct LimitRankFor : LimitRank {
  static constexpr std::string_view name = "LimitRank";
  using Limit = detail::LimitOf<RankAbove, Target>;
  using parts = Set<LimitRank>;
  using removes = typename Limit::Forms;
  static_assert(Limit::lowest >= 4, "no pass lowers a rank below 4; say so in why_not");
};

/// For runtimes whose linear layer takes a matrix only. The ops between two such layers drop a batch of one as well,
/// so that a transformer's residual stream needs no reshapes.
struct FlattenLinear {
  using removes = Set<BatchedLinear>;
  using matches = Set<BatchedLinear, UnitBatch>;
  using emits = Set<SameOps, Reshape>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    Values operands = node.operands();
    std::any args = node.erased_args();
    if (node.is<Linear>()) {
      operands[0] = merge_axes(b, operands[0], 0, operands[0].rank() - 1);
    } else {
      const auto was_matrix = [](Value x) {
        return made_by<Reshape>(x) && x.node().operand(0).shape() == x.shape().from(1);
      };
      if (ranges::none_of(operands, [&](Value x) { return x.rank() == 3 && was_matrix(x); })) return decline();
      for (Value& x : operands) x = x.rank() == 3 ? squeeze(b, x, 0) : x;
      args = args_with_axes(node, {1});
    }
    return reshape(b, b.rebuild(node, operands, args)[0], node.result().shape());
  }
};

}  // namespace lowering

#pragma once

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

  Values operator()(const Node& node, Builder<emits> b) const;

 private:
  static Values at_low_rank(const Node& node, Builder<emits> b);

  static Value along_one_axis(const Node& node, Builder<emits> b);

  static Value reduction(const Node& node, Builder<emits> b);

  /// A slice, pad or expand: as many of the axes that it changes as fit, at a time.
  static Value per_axis(const Node& node, Builder<emits> b);

  /// The node's arguments for the runs of negative kind, and arguments that change nothing for the others.
  static std::any on_runs(const Node& node, const detail::AxisRuns& runs, const Ints& kinds, const Shape& sizes);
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

#ifndef LOWERING_COMPILED
#include "limit_rank-inl.hpp"
#endif

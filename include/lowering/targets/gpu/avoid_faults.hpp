#pragma once

#include "../../../passes/shared/scaled_moves.hpp"
#include "forms.hpp"

namespace lowering {

namespace detail::gpu {

using RewriteOps =
    Set<SameOps, Identity, Reshape, Expand, Pad, Slice, Cat, Add, Mul, Less, LessEqual, Greater, GreaterEqual>;

inline std::any args_with_axes_in_front(const Node& node, Int added) {
  const Ints zeros = Ints::filled(added, 0);
  if (const auto* padding = node.args_if<PadArgs>())
    return PadArgs{{}, zeros + padding->before, zeros + padding->after, padding->value};
  if (node.is<Expand>()) return ExpandArgs{{}, with_rank(node.result().shape(), 4)};
  if (node.is<Gather>()) return GatherArgs{{}, Match<Gather>(node)->dim + added, {}};
  Ints axes = declared_axes(node);
  for (Int& axis : axes) axis += added;
  return args_with_axes(node, axes);
}

inline Values at_rank_four(Builder<RewriteOps> b, const Node& node) {
  Values operands = node.operands();
  for (Int i = 0; i < (is_pointwise(node) ? operands.length() : 1); ++i) {
    const bool is_number = is_pointwise(node) && is_constant(operands[i]) && is_single(operands[i]);
    operands[i] = is_number ? viewed(b, operands[i], {}) : viewed_at_rank(b, operands[i], 4);
  }
  return redone(b, node, operands, args_with_axes_in_front(node, 4 - node.operand(0).rank()));
}

inline Values with_whole_operand(Builder<RewriteOps> b, const Node& node, Int i) {
  return redone(b, node, node.operands().with(i, broadcast_to(b, node.operand(i), node.result().shape())));
}

inline Values with_a_copy_of_operand(Builder<RewriteOps> b, const Node& node, Int i) {
  const Value x = node.operand(i);
  return redone(b, node, node.operands().with(i, b.make<Identity>({x}, x.type().quantization)));
}

/// The same pad on a view whose axes are others, so that a reshape stands between it and its reader.
inline Value hidden(Builder<RewriteOps> b, Match<Pad> padded) {
  const Ints shape = fixed(padded->self.shape());
  const bool pads_channels = padded->after[3] > 0;
  const Shape view = pads_channels ? Shape{1, product(shape.first(3)), shape[3], 1}
                                   : Shape{1, shape[0], shape[1], shape[2] * shape[3]};
  const auto moved = [&](const Ints& sides) {
    return pads_channels ? Ints{0, 0, sides[3], 0} : Ints{0, 0, sides[1], sides[2] * shape[3]};
  };
  const PadArgs args{{}, moved(padded->before), moved(padded->after), padded->value};
  return redone(b, padded.node(), {viewed(b, padded->self, view)}, args)[0];
}

/// Of equals the earlier comes first, so the cells that are added never win. Where one alone is sought, they are
/// copies of the first cells, since a constant would be as large as an image.
inline Values largest_of_whole_groups(Builder<RewriteOps> b, const Node& node) {
  const Value x = viewed_at_rank(b, node.operand(0), 4);
  const Scalar lowest = is_float(x.dtype()) ? -infinity : lowest_of(x.dtype());
  const Ints after{0, 0, 0, 4 - x.size(3).fixed() % 4};
  if (node.is<ArgMax>() && !x.type().quantization && after[3] <= x.size(3).fixed())
    return redone(b, node, {cat(b, {x, slice(b, x, 3, 0, after[3])}, 3)}, args_with_axes(node, {3}));
  const Value padded = b.make<Pad>({x, {0, 0, 0, 0}, after, lowest}, x.type().quantization);
  return redone(b, node, {padded}, args_with_axes(node, {3}));
}

/// Moves an integer constant to the right. Where no op has the mirrored meaning, adding it to zeros hides that it is
/// constant.
inline Value with_constant_on_the_right(Builder<RewriteOps> b, const Node& node) {
  const Value table = node.operand(0), x = node.operand(1);
  if (node.is<Less>()) return greater(b, x, table);
  if (node.is<LessEqual>()) return greater_equal(b, x, table);
  if (node.is<Greater>()) return less(b, x, table);
  if (node.is<GreaterEqual>()) return less_equal(b, x, table);
  if (node.is<Sub>()) return add(b, mul(b, x, -1), table);
  return b.rebuild(node, {add(b, mul(b, x, 0), table), x})[0];
}

/// The power is taken twice, side by side.
inline Value power_of_a_pair(Builder<RewriteOps> b, const Node& node) {
  const Value exponent = viewed_at_rank(b, node.operand(1), 4), pair = cat(b, {exponent, exponent}, 3);
  const Value powers = b.rebuild(node, {broadcast_to(b, node.operand(0), pair.shape()), pair})[0];
  return viewed(b, slice(b, powers, 3, 0, 1), node.result().shape());
}

inline Values updated_as_an_image(Builder<RewriteOps> b, Match<UpdateSlice> write) {
  const Value zeros = b.integers(Ints::filled(4 - write->self.rank(), 0), write->starts.dtype());
  const Value starts = cat(b, {zeros, write->starts}, 0);
  return redone(b, write.node(), {viewed_at_rank(b, write->self, 4), viewed_at_rank(b, write->update, 4), starts});
}

inline Values on_a_sum_of_its_own(Builder<RewriteOps> b, const Node& node) {
  const Node& sum = node.operand(0).node();
  return redone(b, node, redone(b, sum, sum.operands()));
}

inline Values without_fault(Builder<RewriteOps> b, const Node& node) {
  if (swallows_a_shared_sum(node)) return on_a_sum_of_its_own(b, node);
  if (updates_first_axis_of_few(node)) return updated_as_an_image(b, Match<UpdateSlice>(node));
  if (const std::optional<Int> i = operand_that_crashes(node)) return with_a_copy_of_operand(b, node, *i);
  if (is_single_power_of_a_number(node)) return {power_of_a_pair(b, node)};
  if (has_integers_on_the_left(node)) return {with_constant_on_the_right(b, node)};
  if (selects_between_equals(node)) return {broadcast_to(b, node.operand(1), node.result().shape())};
  if (reads_filler_channels(node))
    return node.is<Flip>() ? Values{along_the_width(b, node)} : largest_of_whole_groups(b, node);
  if (has_unreadable_filler(node)) return {joined_with_borders(b, Match<Pad>(node))};
  if (needs_rank_four(node)) return at_rank_four(b, node);
  if (const std::optional<Int> small = operand_below_a_table(node)) return with_whole_operand(b, node, *small);
  if (!loses_padding(node)) return with_whole_operand(b, node, misread_number(node).value_or(0));
  Values operands = node.operands();
  for (Value& x : operands) x = would_lose_padding(node, x) ? hidden(b, Match<Pad>(x.node())) : x;
  return redone(b, node, operands);
}

}  // namespace detail::gpu

/// People hand any .tflite to the GPU. What that would compute wrongly gets another form, mostly by reshapes, which
/// cost a CPU nothing. Cleaning up would undo them, so this comes last.
struct AvoidGpuFaults {
  using matches = Set<GpuFault, Reshape>;
  using emits = detail::gpu::RewriteOps;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true;
  using prefers = TypesAssigned;
  using undone_by = Set<FoldConstants, SimplifyMovement, SimplifyArithmetic, MergeCommonSubexpressions>;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<emits>(); }

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!node.is<Reshape>()) return detail::gpu::without_fault(b, node);
    const Value inner = node.operand(0);
    if (!made_by<Reshape>(inner) || !is_fixed(node.result().shape())) return decline();
    return detail::viewed(b, inner, node.result().shape());
  }
};

LOWERING_PASSES(AvoidGpuFaults)

}  // namespace lowering

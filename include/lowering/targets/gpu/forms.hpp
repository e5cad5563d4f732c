// Forms that LiteRT's GPU accelerator takes and computes wrongly, or leaves to the CPU, as of LiteRT 2.4.1.
//
// It holds every tensor as [batch, height, width, channels], with the channels in groups of four, and its operators
// disagree on which of those axes a tensor of lower rank has.
#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "../../../ops/forms.hpp"

namespace lowering {

namespace detail::gpu {

inline bool is_single(Value x) { return element_count(x.shape()) == 1; }
inline bool is_table(Value x) { return is_constant(x) && !is_single(x); }
inline bool is_pointwise(const Node& node) { return node.op().layout == Layout::Pointwise; }
inline bool is_binary(const Node& node) { return is_pointwise(node) && node.operand_count() == 2; }

/// Whether all its tensors have dtypes that the accelerator takes.
inline bool has_plain_types(const Node& node) {
  const auto is_plain = [](Value x) {
    if (x.dtype() == DType::Int64) return false;
    return is_fixed(x.shape()) && x.rank() <= 4 && !x.shape().contains(0);
  };
  for (Int i = 0; i < node.operand_count(); ++i) {
    if (!is_plain(node.operand(i))) return false;
  }
  return !node.is_leaf() && is_plain(node.result());
}

inline bool is_only_computed_operand(const Node& node, Value x) {
  return !is_constant(x) && ranges::all_of(node.operands(), [&](Value each) { return each == x || is_constant(each); });
}

/// Whether a pointwise node reads this operand along the right axes.
inline bool is_read_right(const Node& node, Value x) {
  const Shape& whole = node.result().shape();
  if (x.type().quantization && !is_constant(x)) return x.rank() == whole.length();
  if (is_only_computed_operand(node, x) && !is_single(x) && x.rank() != whole.length()) return false;
  if (is_single(x) || (whole.length() == 4 && x.rank() == 4)) return true;
  if (!is_constant(x)) return !node.is<Where>() || x.rank() == whole.length();
  if (node.is<Where>() || !is_float(x.dtype())) return x.rank() == whole.length();
  if (whole.length() < 2) return false;
  return x.size(-1) == element_count(x.shape()) || whole.length() == 4 || (whole.length() == 3 && whole[0] == 1);
}

inline bool needs_rank_four(const Node& node) {
  if (is_pointwise(node)) return !ranges::all_of(node.operands(), [&](Value x) { return is_read_right(node, x); });
  const Int rank = node.operand(0).rank();
  if (node.is<Pad>()) return rank == 3;
  if (node.is<CumSum>()) return rank < 4 && Match<CumSum>(node)->dim == 0;
  return rank == 1 && is_any<Linear, DynamicLinear, TopK, ArgMax>(node);
}

/// The operand of a binary node that is computed at run time, and is smaller than a constant beside it.
inline std::optional<Int> operand_below_a_table(const Node& node) {
  for (Int side = 0; side < 2 && is_binary(node); ++side) {
    const Value x = node.operand(side);
    const bool is_smaller = element_count(x.shape()) != element_count(node.result().shape());
    if (is_smaller && !is_constant(x) && is_table(node.operand(1 - side))) return side;
  }
  return std::nullopt;
}

/// A single number passes through a float, and a base is taken for the exponent.
inline std::optional<Int> misread_number(const Node& node) {
  for (Int side = 0; side < 2 && is_binary(node); ++side) {
    const Value x = node.operand(side);
    if (!is_constant(x) || !is_single(x)) continue;
    const double number = x.dtype() == DType::Int32 ? constant_number(x).value_or(0) : 0;
    if (round_to(DType::Float32, number) != number || (side == 0 && is_any<Pow, PowOfPositive>(node))) return side;
  }
  return std::nullopt;
}

/// So is a base whose exponent is a single number too, and no broadcast hides that.
inline bool is_single_power_of_a_number(const Node& node) {
  return is_any<Pow, PowOfPositive>(node) && is_single(node.result()) && is_constant(node.operand(0)) &&
         !is_constant(node.operand(1));
}

/// Below rank 4, the start along the first axis is misread.
inline bool updates_first_axis_of_few(const Node& node) {
  if (!node.is<UpdateSlice>()) return false;
  const Value whole = node.operand(0);
  return whole.rank() > 0 && whole.rank() < 4 && whole.size(0) != node.operand(1).size(0);
}

/// Integers change places with the other operand, which inverts a causal mask.
inline bool has_integers_on_the_left(const Node& node) {
  if (!is_binary(node) || node.op().commutes || is_any<Equal, NotEqual>(node)) return false;
  return node.operand(0).dtype() == DType::Int32 && is_constant(node.operand(0)) && !is_constant(node.operand(1)) &&
         !is_single(node.operand(0));
}

/// It merges a pad into the window or the sum that reads it, whatever the pad's value, and a pool then skips those
/// cells.
inline bool would_lose_padding(const Node& reader, Value x) {
  const auto padded = made_by<Pad>(x);
  if (!padded || x.rank() != 4) return false;
  const Ints sides = (*padded)->sides();
  const bool is_zero = (*padded)->value.is(0);
  if (is_any<Add, ClampedAdd>(reader)) return !is_zero && all_are(sides.first(7), 0);
  if (!all_are(sides.first(2) + sides.last(2), 0)) return false;
  if (reader.is<Pad>()) return true;  // it merges them one after the other
  if (reader.is<NhwcMaxPool2d>())
    return !(*padded)->value.is(-infinity) && !(is_zero && is_never_negative((*padded)->self));
  return reader.is<NhwcAvgPool2d>() || (!is_zero && is_any<NhwcConvolutions, DynamicConv2d>(reader));
}

inline bool loses_padding(const Node& node) {
  return would_lose_padding(node, node.operand(0)) || (is_binary(node) && would_lose_padding(node, node.operand(1)));
}

/// Its shaders that pad with an integer or with infinity do not compile, and then write nothing. A max pool takes in
/// its pad, which so needs none.
inline bool has_unreadable_filler(const Node& node) {
  if (!node.is<Pad>() || node.result().type().quantization) return false;
  if (!is_float(node.result().dtype())) return true;
  if (std::isfinite(Match<Pad>(node)->value.real())) return false;
  const Ints sides = Match<Pad>(node)->sides();
  const Nodes users = node.users();
  const bool is_pooled = node.result().use_count() == 1 && !users.empty() && users[0]->is<NhwcMaxPool2d>();
  return !is_pooled || !Match<Pad>(node)->value.is(-infinity) || !all_are(sides.first(2) + sides.last(2), 0);
}

/// These count the cells that fill the last group of channels.
inline bool reads_filler_channels(const Node& node) {
  const Value x = node.operand(0);
  const bool has_last_axis = is_any<Flip, ArgMax>(node) && x.rank() > 1 && node.args<AxisArgs>().dim == x.rank() - 1;
  const bool is_along_channels = has_last_axis || node.is<TopK>();
  return is_along_channels && x.size(-1).fixed() % 4 != 0;
}

/// It merges a sum of two tensors into the reduction that reads it, unless another of its own ops reads that too. The
/// sum is then never written, though it may be an output, or go to the CPU.
inline bool swallows_a_shared_sum(const Node& node) {
  const Value sum = node.operand(0);
  if (!is_any<Reductions, NhwcAvgPool2d>(node) || !made_by<Add>(sum) || sum.use_count() == 1) return false;
  const auto is_whole = [&](Value x) { return !is_constant(x) && x.shape() == sum.shape(); };
  const auto stays_on_the_gpu = [](const Node* user) { return is_any<Arithmetic>(*user) && has_plain_types(*user); };
  const Nodes users = sum.node().users();
  return ranges::all_of(sum.node().operands(), is_whole) && std::none_of(users.begin(), users.end(), stays_on_the_gpu);
}

/// It crashes on a product of a tensor with itself, and on an update of a constant or by one.
inline std::optional<Int> operand_that_crashes(const Node& node) {
  if (node.is<MatMul>() && node.operand(0) == node.operand(1)) return 1;
  for (Int i = 0; i < 2 && node.is<UpdateSlice>(); ++i) {
    if (is_constant(node.operand(i))) return i;
  }
  return std::nullopt;
}

inline bool selects_between_equals(const Node& node) { return node.is<Where>() && node.operand(1) == node.operand(2); }

/// A choice that is neither as large as the result nor a constant of rank 0.
inline std::optional<Int> irregular_choice(const Node& node) {
  for (Int i = 1; i < 3 && node.is<Where>(); ++i) {
    const Value x = node.operand(i);
    if (x.shape() != node.result().shape() && (!is_constant(x) || x.rank() != 0)) return i;
  }
  return std::nullopt;
}

inline bool reads_one_tensor_twice(const Node& node) {
  return is_binary(node) && node.operand(0) == node.operand(1) && !is_any<Add, ClampedAdd, Mul>(node);
}

inline bool repeats_bools(const Node& node) { return node.is<Expand>() && node.result().dtype() == DType::Bool; }

inline bool has_three_computed_operands(const Node& node) {
  return node.is<Linear>() && node.operand_count() == 3 && !is_constant(node.operand(1)) &&
         !is_constant(node.operand(2));
}

inline bool is_refused_below_rank_four(const Node& node) {
  const auto is_a_computed_number = [](Value x) { return x.rank() == 0 && !is_constant(x); };
  if (is_binary(node)) return ranges::any_of(node.operands(), is_a_computed_number);
  const Int rank = node.operand(0).rank();
  return is_any<Pad, Expand>(node) ? rank < 4 : rank == 1 && is_any<Gather, Where>(node) && highest_rank(node) == 1;
}

}  // namespace detail::gpu

/// A node for which the accelerator gives other values, or crashes.
struct GpuFault : Form<AnyOp> {
  static bool matches(const Node& node) {
    namespace gpu = detail::gpu;
    if (node.operand_count() == 0 || !gpu::has_plain_types(node)) return false;
    return gpu::needs_rank_four(node) || gpu::operand_below_a_table(node) || gpu::loses_padding(node) ||
           gpu::has_unreadable_filler(node) || gpu::reads_filler_channels(node) || gpu::selects_between_equals(node) ||
           gpu::has_integers_on_the_left(node) || gpu::is_single_power_of_a_number(node) ||
           gpu::updates_first_axis_of_few(node) || gpu::operand_that_crashes(node) ||
           gpu::swallows_a_shared_sum(node) || (gpu::misread_number(node) && !gpu::is_single(node.result()));
  }
};

/// A node that the accelerator leaves to the CPU.
struct GpuFallback : Form<AnyOp> {
  static bool matches(const Node& node) {
    namespace gpu = detail::gpu;
    if (node.operand_count() == 0 || !gpu::has_plain_types(node)) return false;
    return gpu::is_refused_below_rank_four(node) || gpu::irregular_choice(node) || gpu::repeats_bools(node) ||
           gpu::has_three_computed_operands(node) || gpu::reads_one_tensor_twice(node) ||
           (node.is<Gather>() && node.operand(1).rank() != 1);
  }
};

}  // namespace lowering

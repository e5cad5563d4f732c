// What every pass needs, and small questions that several of them ask of a graph.
#pragma once

#include <lowering/ir/typed_args.hpp>
#include <lowering/pipeline/pipeline.hpp>

#include "../ops/forms.hpp"
#include "../ops/formula.hpp"
#include "shared/properties.hpp"
#include "shared/setup.hpp"

namespace lowering::detail {

/// How many elements a pass may always make a constant of.
inline constexpr Int small_constant = 1 << 18;

/// A key for a value. Unlike the value's id, the address of its type is unique among all subgraphs.
inline const void* address_of(Value value) { return &value.type(); }

inline Range hull(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// The ops whose `bounds` are an activation that was fused into them.
using ClampingLayers = Set<Linear, NhwcConvolutions, NhwcPools>;

inline bool is_number(Value value, double number) { return constant_number(value) == number; }

/// Whether a size has an upper bound. No format has a size beyond int32, so a larger bound does not count.
inline bool is_bounded(const Size& size) { return size.range().high <= highest_of(DType::Int32); }

/// Whether an operand or a result has this dtype.
inline bool touches(const Node& node, DType dtype) {
  const Values values = node.operands() + node.results();
  return std::any_of(values.begin(), values.end(), [&](Value value) { return value.dtype() == dtype; });
}

/// The int64 that an int32 was cast from, or else that int32.
inline Value before_narrowing(Value x) {
  return made_by<Cast>(x) && x.node().operand(0).dtype() == DType::Int64 ? x.node().operand(0) : x;
}

/// Whether each index is one more than that before it. The first must be in the range of an axis.
inline bool counts_up(const Tensor& index) {
  for (Int i = 1; i < index.count(); ++i) {
    if (index.integer(i) != index.integer(0) + i) return false;
  }
  return true;
}

/// Both ways to read a commutative op.
inline std::array<BinaryArgs, 2> either_order(Value self, Value other) { return {{{self, other}, {other, self}}}; }

/// The operand of a permutation that swaps the last two axes and no others, or null.
inline Value before_transpose(Value x) {
  const auto swap = made_by<Permute>(x);
  if (!swap || x.rank() < 2) return {};
  return (*swap)->dims == iota(x.rank() - 2) + Ints{x.rank() - 1, x.rank() - 2} ? (*swap)->self : Value();
}

/// Where an axis is after a reshape, if it is neither split nor merged.
inline std::optional<Int> axis_after_reshape(const Shape& from, Int axis, const Shape& to) {
  for (Int candidate = 0; candidate < to.length(); ++candidate) {
    if (to[candidate] == from[axis] && element_count(to.first(candidate)) == element_count(from.first(axis)))
      return candidate;
  }
  return std::nullopt;
}

/// Turns channels-last averages over `used` cells, one entry for each window, into averages over `wanted` cells.
inline Value redivide(Builder<Mul> b, Value averages, Reals used, const Reals& wanted) {
  if (used == wanted) return averages;
  for (Int i = 0; i < used.length(); ++i) used[i] /= wanted[i];
  return mul(b, averages,
             b.constant(Tensor(averages.dtype(), {averages.size(1).fixed(), averages.size(2).fixed(), 1}, used)));
}

/// The nearest float32 of `bits` significant bits, ties to even, by Veltkamp's split. NaN where x is close to overflow.
inline Value leading_bits(Builder<Set<Mul, Sub>> b, Value x, int bits) {
  const Value smeared = mul(b, x, std::ldexp(1.0, 24 - bits) + 1);
  return sub(b, smeared, sub(b, smeared, x));
}

/// At zero, infinity and overflow a correction is NaN, and the estimate is right.
inline Value unless_nan(Builder<Set<Where, Equal>> b, Value refined, Value estimate) {
  return where(b, equal(b, refined, refined), refined, estimate);
}

/// What a pointwise node computes from other tensors than its operands, as a result of `type`.
inline Tensor evaluate_as(const Node& node, const Type& type, const Evaluation::Lookup& operands) {
  return node.op().evaluate(node.erased_args(), Evaluation({type}, {}, operands, {}))[0];
}

/// A norm's weight or bias for the channels of `x`; or, if it has none, a constant that does the same.
inline Value channel_parameter(Builder<Cast> b, const OptionalValue& given, double otherwise, Value x) {
  return given ? cast(b, *given, x.dtype())
               : b.constant(Tensor::of_scalar(otherwise, x.dtype()).expanded({x.size(1).fixed()}));
}

inline Quantization constant_quantization(const DequantizePerChannelArgs& args) {
  return PerChannel::quantization(args, [](Value x) {
    require(unquantized_data(x) != nullptr, {"its scales are computed at run time"});
    return unquantized_data(x)->load();
  });
}

/// A constant with its axes in another order. The axis of a per-channel scale follows.
inline Value permuted_constant(const BuilderCore& b, Match<Constant> constant, const Ints& order) {
  SharedQuantization quantization = constant->quantization;
  if (quantization && !quantization->per_tensor()) {
    Quantization moved = *quantization;
    moved.axis = order.index_of(moved.axis);
    quantization = share(moved);
  }
  return b.constant(constant->data.permuted(order), quantization);
}

}  // namespace lowering::detail

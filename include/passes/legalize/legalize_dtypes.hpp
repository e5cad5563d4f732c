// Computes in a wider dtype where a runtime has no kernel for the narrow one, or would overflow in it.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// The node with its operands of dtype `narrow` cast to `wide`, and its results cast back.
inline Values computed_in(Builder<Set<SameOps, Cast>> b, const Node& node, DType narrow, DType wide) {
  Values operands = node.operands();
  for (Value& x : operands) x = x.dtype() == narrow ? cast(b, x, wide) : x;
  Values results = b.rebuild(node, operands);
  for (Int i = 0; i < results.length(); ++i) results[i] = cast(b, results[i], node.result(i).dtype());
  return results;
}

template <class Narrow>
struct WidenToInt32 {
  using removes = Set<Narrow>;
  using emits = Set<SameOps, Cast>;

  Values operator()(const Node& node, Builder<emits> b) const {
    return computed_in(b, node, node.operand(0).dtype(), DType::Int32);
  }
};

}  // namespace detail

/// Arithmetic on bools and short integers is done in int32.
struct WidenNarrowArithmetic : detail::WidenToInt32<NarrowArithmetic> {};

/// Bools are moved as int32.
struct WidenBoolMovement : detail::WidenToInt32<BoolMovement> {};

/// Bools are gathered as int32.
struct WidenBoolGatherRows : detail::WidenToInt32<BoolGatherRows> {};

/// Sums and norms of float16 are computed in float32.
struct WidenHalfStatistics {
  using matches = Set<HalfStatistics>;
  using emits = Set<SameOps, Cast>;
  using prefers = Ran<ReplaceDTypes, RecomposeRmsNorm, RecomposeSoftmax>;
  using establishes = Set<WideStatistics>;
  static constexpr bool is_safeguard = true;

  Values operator()(const Node& node, Builder<emits> b) const {
    return detail::computed_in(b, node, DType::Float16, DType::Float32);
  }
};

/// For formats whose cast rounds to nearest, and does not connect bools with floats.
struct DecomposeCast {
  using removes = Set<IndirectCast>;
  using emits = Set<Cast, RoundToInteger, NotEqual, Greater, Where, Floor, Ceil>;

  Value operator()(Match<Cast> conversion, Builder<emits> b) const {
    const Value x = conversion->self;
    if (conversion->dtype == DType::Bool) return not_equal(b, x, 0);
    if (x.dtype() == DType::Bool) return cast(b, cast(b, x, DType::Int8), conversion->dtype);
    const Value down = b.make<Floor>({x});
    const Value up = b.make<Ceil>({x});
    return cast(b, b.make<RoundToInteger>({where(b, greater(b, x, 0), down, up), DType::Int32}), conversion->dtype);
  }
};

}  // namespace lowering

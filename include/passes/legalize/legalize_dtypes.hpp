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

/// Arithmetic on bools, or on integers of less than 32 bits.
struct NarrowArithmetic : Form<AnyOp> {
  using Ops =
      Set<Add, Sub, Mul, FloorDiv, TruncDiv, Maximum, Minimum, Neg, Abs, Comparisons, Reductions, ArgMax, CumSum, TopK>;
  static bool matches(const Node& node) {
    return node.operand_count() > 0 && node.operand(0).dtype() < DType::Int32 && is_any<Ops>(node);
  }
};

struct WidenNarrowArithmetic : detail::WidenToInt32<NarrowArithmetic> {};

struct BoolMovement : Form<AnyOp> {
  static bool matches(const Node& node) {
    return node.op().moves_data && node.result().dtype() == DType::Bool && !is_any<Reshape, Identity>(node);
  }
};

struct WidenBoolMovement : detail::WidenToInt32<BoolMovement> {};

struct BoolGatherRows : Form<GatherRows> {
  static bool matches(Match<GatherRows> picks) { return picks->self.dtype() == DType::Bool; }
};

struct WidenBoolGatherRows : detail::WidenToInt32<BoolGatherRows> {};

/// An op on float16 whose sums, squares or epsilon do not fit in it. PyTorch computes these in float32 too.
struct HalfStatistics : Form<AnyOp> {
  using Ops =
      Set<LayerNorm, RmsNorm, GroupNorm, InstanceNorm, Softmax, MeanDim, Sum, Var, CumSum, CDist, AdaptiveAvgPool2d>;
  static bool matches(const Node& node) {
    if (node.operand_count() == 0 || node.operand(0).dtype() != DType::Float16) return false;
    return is_any<Ops>(node) || (node.is<BatchNorm>() && !has_modest_terms(*Match<BatchNorm>(node)));
  }

 private:
  /// Whether x * gain + shift is as good in float16 as the norm. Only so can it be folded into a layer.
  static bool has_modest_terms(const BatchNormArgs& norm) {
    const Values parameters{norm.running_mean, norm.running_var, norm.weight.value_or(norm.running_mean)};
    if (!std::all_of(parameters.begin(), parameters.end(), &constant_data)) return false;
    const Tensor means = constant_data(parameters[0])->load(), variances = constant_data(parameters[1])->load();
    const Tensor weights = constant_data(parameters[2])->load();
    for (Int i = 0; i < means.count(); ++i) {
      const double spread = std::sqrt(variances.real(i) + norm.eps),
                   gain = std::abs(norm.weight ? weights.real(i) : 1) / spread;
      const bool is_modest = std::abs(means.real(i)) < 16 * spread && gain < 0x1p10 && spread < 0x1p10;
      if (!is_modest) return false;
    }
    return true;
  }
};

struct WidenHalfStatistics {
  using matches = Set<HalfStatistics>;
  using emits = Set<SameOps, Cast>;

  Values operator()(const Node& node, Builder<emits> b) const {
    return detail::computed_in(b, node, DType::Float16, DType::Float32);
  }
};

/// A cast from a float to an integer or a bool, or from a bool to a float.
struct IndirectCast : Form<Cast> {
  static bool matches(Match<Cast> conversion) {
    const DType from = conversion->self.dtype(), to = conversion->dtype;
    return is_float(from) ? !is_float(to) : from == DType::Bool && is_float(to);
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

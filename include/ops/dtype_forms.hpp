// Forms that ops of several families have in some dtype.
#pragma once

#include "all.hpp"

namespace lowering {

/// Arithmetic on bools, or on integers of less than 32 bits.
struct NarrowArithmetic : Form<AnyOp> {
  using Ops = Set<Add, Sub, Mul, FloorDiv, TruncDiv, Maximum, Minimum, Neg, Abs, Comparisons, Reductions, ArgMax,
                  CumSum, AnyTopK>;
  static bool may_be_in(std::type_identity<NarrowArithmetic>, const Graph& graph) {
    constexpr std::array narrow{DType::Bool, DType::Int4, DType::UInt8, DType::Int8, DType::Int16};
    return std::any_of(narrow.begin(), narrow.end(), [&](DType dtype) { return graph.ever_had(dtype); });
  }
  static bool matches(const Node& node) {
    return node.operand_count() > 0 && node.operand(0).dtype() < DType::Int32 && is_any<Ops>(node);
  }
};

/// A move of bools that is more than a view.
struct BoolMovement : Form<AnyOp> {
  static bool may_be_in(std::type_identity<BoolMovement>, const Graph& graph) { return graph.ever_had(DType::Bool); }
  static bool matches(const Node& node) {
    return node.op().moves_data && node.result().dtype() == DType::Bool && !is_any<Reshape, Identity>(node);
  }
};

/// A gather by rows, of bools.
struct BoolGatherRows : Form<GatherRows> {
  static bool matches(Match<GatherRows> picks) { return picks->self.dtype() == DType::Bool; }
};

/// The ops that some runtimes have for int32, but lack or get wrong for int64.
struct Int64WithoutKernel : Form<AnyOp> {
  static bool may_be_in(std::type_identity<Int64WithoutKernel>, const Graph& graph) {
    return graph.ever_had(DType::Int64);
  }
  static bool matches(const Node& node) {
    return node.operand_count() > 0 && node.operand(0).dtype() == DType::Int64 &&
           is_any<FloorDiv, TruncDiv, Abs, ArgMax>(node);
  }
};

/// A conversion from integers that have a scale for each channel.
struct PerChannelDequantize : Form<Requantize> {
  static constexpr bool is_kept_by_rebuilds = true;
  static bool matches(Match<Requantize> change) {
    return change->self.type().quantization && !change->self.type().quantization->per_tensor();
  }
};

}  // namespace lowering

// The TOSA 1.0 target, at level 8K.
#pragma once

#include <lowering/formats/tosa/encoders.hpp>
#include <lowering/formats/tosa/requirements.hpp>

#include "../../../passes/shared/kernel_limits.hpp"
#include "long_operand_lists.hpp"

namespace lowering {

/// The target `tosa`.
struct Tosa : detail::tosa::Encoders<> {
  using accepts =
      Set<Add, Sub, Mul, TruncDiv, PowOfPositive, Maximum, Minimum, Equal, Greater, GreaterEqual, LogicalAnd, LogicalOr,
          LogicalNot, Where, Neg, Abs, Exp, Log, Rsqrt, Reciprocal, Sin, Cos, Tanh, Sigmoid, Erf, Floor, Ceil, Clamp,
          Cast, RoundToInteger, Identity, Reshape, Permute, Slice, Cat, Pad, Expand, Flip, GatherRows, Sum, Prod, Amax,
          Amin, ArgMax, MatMul, NhwcConvolutions, NhwcTransposeConv2d, NhwcPools, ControlFlowOps, Requantize,
          Reinterpret, Table, FixedPointDiv, WidenWeights>;

  /// LowerToIntegerArithmetic spells these in what is accepted.
  using integer_ops = Set<ScaleKeepingOps, TableOps, Add, Sub, Mul, Without<Comparisons, NotEqual>, Sum, MeanDim,
                          Softmax, MatMul, NhwcConvolutions, NhwcTransposeConv2d, NhwcAvgPool2d>;

  using rejects = Set<RankAbove<6>, HighRankPermute<5>, NarrowArithmetic, IndirectCast, BoolGatherRows, IntegerProd,
                      IntegerArgMax, UnequalRanks, DroppedAxes, SeveralReducedAxes, IrregularMatMul, SteppedSlice,
                      GroupedConvolution, ConvolutionWithoutBias, InexactStride>;

  using avoids = Set<InexactQuotient, InexactRoot>;
  using quirks = Set<PackOperands>;

  /// These are for CPUs. TOSA mostly goes to an NPU, which wants its channels in whole groups and its axes short.
  using skips = Set<struct FoldShuffles, StackOutermost>;

  using needs = Set<NoDType<DType::Int64>, NoDType<DType::Float64>>;

  static constexpr TargetLimits limits{.rank = 6, .permute_rank = 5, .kernel = detail::tosa::level, .cat_parts = 64};

  static constexpr const char* identifier = "TOSA";

  static DTypePolicy dtypes() {
    return {
        .floats = {{DType::BFloat16, DType::Float32}, {DType::Float64, DType::Float32}},
        .integers = {{DType::Int64, DType::Int32}, {DType::UInt8, DType::Int32}},
        .kernels = integer_kernels<Set<integer_ops, Cast, ArgMax>, integer_ops>(false, &detail::objection_to_scales),
        .overflow_wraps = false};
  }
  static detail::tosa::Model build(const Job<Writer>& job) { return Writer::build(job); }
  static Requirements requirements_of(const detail::tosa::Model& model) { return detail::tosa::requirements_of(model); }
};

}  // namespace lowering

// The TFLite target, for LiteRT.
#pragma once

#include "stock.hpp"
#include "tflite/encoders.hpp"

namespace lowering {

struct TfLite : tflite::Encoders {
  using accepts = Set<Arithmetic, Comparisons, ClampedAdd, FloorDiv, TruncDiv, Pow, Maximum, Minimum, LogicalAnd,
                      LogicalOr, LogicalNot, Where, Neg, Abs, Exp, Log, Sqrt, Rsqrt, Sin, Cos, Tanh, Sigmoid, Floor,
                      Ceil, Round, HardSwish, Gelu, LeakyRelu, Clamp, Cast, Identity, Reshape, Permute, Slice, Cat, Pad,
                      Expand, Flip, Gather, UpdateSlice, DynamicOps, Reductions, ArgMax, CumSum, TopK, Softmax, MatMul,
                      Linear, NhwcConvolutions, NhwcTransposeConv2d, NhwcPools, NhwcResizeBilinear, ControlFlowOps>;

  using rejects =
      Set<HighRank, HighRankPermute<5>, NarrowArithmetic, GeneralClamp, UnguardedRsqrt, InnerSoftmax, IrregularPadding,
          ConvolutionWithoutBias, ReshapeWithSeveralUnknowns, ExpandToUnknown, SliceAtUnknown>;

  static constexpr const char* identifier = "TFL3";

  static DTypePolicy dtypes() {
    return {{{DType::Float16, DType::Float32}, {DType::BFloat16, DType::Float32}, {DType::Float64, DType::Float32}}};
  }
  static tflite::Model build(const Job<Writer>& job) { return Writer::build(job, 3); }
};

}  // namespace lowering

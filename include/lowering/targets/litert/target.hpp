// The TFLite target, for LiteRT.
#pragma once

#include <lowering/formats/tflite/encoders.hpp>
#include <lowering/formats/tflite/oldest_runtime.hpp>
#include <lowering/targets/gpu/quirks.hpp>
#include <lowering/targets/xnnpack/quirks.hpp>

#include "far_beyond_int16.hpp"
#include "interpreter_only.hpp"
#include "late_sized_outputs.hpp"
#include "long_cats.hpp"
#include "nan_in_arg_max.hpp"
#include "older_kernels.hpp"
#include "roots_of_zero.hpp"
#include "scale_limits.hpp"
#include "shared_views.hpp"
#include "sizes_on_resize.hpp"
#include "starting_shapes.hpp"
#include "truths_as_integers.hpp"

namespace lowering {

namespace litert {

/// The quirks of kernels that treat zero or NaN otherwise than PyTorch. Runtimes that descend from LiteRT share them.
using SpecialValues = Set<DivideByRoot, DecomposeUnguardedRsqrt, FindNanInArgMax>;

/// The quirks of the runtime itself, whichever delegate it uses.
using Quirks = Set<SpecialValues, CapFloatsBeforeInt16, SpareOlderKernels, CopySharedViews, ComputeSizesOnResize,
                   CopyLateSizedOutputs>;

/// The quirks of the way in which LiteRT hands ops to XNNPACK.
using XnnpackQuirks = Set<DecomposeAnyInIntegers, SplitCatIntoFives>;

}  // namespace litert

/// The target `tflite`.
struct TfLite : detail::tflite::Encoders<> {
  /// Only files for LiteRT's CPU get these.
  using cpu_ops = Set<DataSizeOps, Nonzero, Nms, RealFft, BitCast, BitwiseXor, FailIf, SegmentSum, Draw, Elu>;

  using accepts =
      Set<Arithmetic, Comparisons, ClampedAdd, FloorDiv, TruncDiv, Pow, Maximum, Minimum, LogicalAnd, LogicalOr,
          LogicalNot, Where, Neg, Abs, Exp, Log, Sqrt, Rsqrt, Sin, Cos, Tanh, Sigmoid, Floor, Ceil, Round, HardSwish,
          Gelu, LeakyRelu, Clamp, Cast, Identity, Reshape, Permute, Slice, Cat, Pad, Expand, Flip, Gather, UpdateSlice,
          DynamicOps, Reductions, ArgMax, CumSum, TopK, Softmax, MatMul, Linear, NhwcConvolutions, NhwcTransposeConv2d,
          NhwcPools, NhwcResizeBilinear, ControlFlowOps, Requantize, WidenWeights, IntegerWeightOps, cpu_ops>;

  using int16_kernels =
      Set<Add, ClampedAdd, Sub, Mul, Maximum, Minimum, Where, Abs, Exp, Log, Rsqrt, Tanh, Sigmoid, Gelu, LeakyRelu,
          Clamp, Reshape, Permute, Slice, Cat, Pad, Expand, Flip, Gather, Sum, Amax, MeanDim, Softmax, MatMul, Linear,
          NhwcConvolutions, NhwcTransposeConv2d, NhwcPools, NhwcResizeBilinear>;
  using int8_kernels = Set<int16_kernels, Cast, HardSwish, ArgMax, TopK, Equal, NotEqual, Less, Greater, GreaterEqual>;

  using rejects =
      Set<HighRank, HighRankPermute<5>, NarrowArithmetic, GeneralClamp, UnguardedRsqrt, InnerSoftmax, IrregularPadding,
          ConvolutionWithoutBias, ReshapeWithSeveralUnknowns, ExpandToUnknown, SliceAtUnknown, IrregularRealFft>;

  using avoids = Set<InexactRoot, Int64WithoutKernel, InnerArgMax>;  // the GPU may not give the first of equals
  using quirks = Set<gpu::Faults, xnnpack::Quirks, litert::XnnpackQuirks, litert::Quirks>;

  using needs_elements =
      Set<MatMul, Linear, Softmax, TopK, Expand, NhwcConvolutions, DynamicConv2d, NhwcTransposeConv2d, NhwcPools>;

  static constexpr KernelIndexChecks index_checks{.of_gathers = true};

  static constexpr const char* identifier = "TFL3";

  static DTypePolicy dtypes() {
    return {detail::floats_as_float32(),
            {},
            integer_kernels<int8_kernels, int16_kernels>(true, &detail::litert_objection_to_scales)};
  }
  static detail::tflite::Model build(const Job<Writer>& job) {
    detail::tflite::Model model = detail::tflite::with_starting_shapes(Writer::build(job, 3), job.entries);
    return detail::tflite::with_oldest_runtime(detail::tflite::safe_for_compiled_models(std::move(model)));
  }
  static Requirements requirements_of(const detail::tflite::Model& model) {
    return {.oldest_runtime = detail::tflite::stated_runtime(model),
            .needs_interpreter = detail::tflite::needs_the_interpreter(model)};
  }

  using Encoders::encode;

  /// TILE is ten times as fast as BROADCAST_TO, but older runtimes have it for fewer dtypes.
  static void encode(Match<Expand> wide, Writer& w) {
    const DType dtype = wide->self.type().storage();
    const bool has_kernel = dtype == DType::Float32 || dtype == DType::Int32 || dtype == DType::Int64;
    const bool is_plain = is_fixed(wide->self.shape()) && wide->self.rank() == wide->size.length();
    if (has_kernel && is_plain && element_count(wide->size).fixed() > 1) return add_tile(wide, w);
    add_broadcast(wide, w);
  }
};

namespace detail {

/// For the TFLite files of accelerators and microcontrollers, which have fixed sizes and transpose up to rank 4.
using RejectedByDevices = Set<Without<TfLite::rejects, HighRankPermute<5>, ReshapeWithSeveralUnknowns, ExpandToUnknown,
                                      SliceAtUnknown, IrregularRealFft>,
                              HighRankPermute<4>>;

}  // namespace detail

}  // namespace lowering

// The Circle target, for onert and for Samsung's NPU compiler.
//
// It keeps Circle's own norms. Where a cheap rewrite lets onert run the file it takes that, and it never writes a form
// that onert runs wrongly.
#pragma once

#include <lowering/targets/litert/target.hpp>

#include "empty_slices.hpp"
#include "float_to_int8.hpp"
#include "infinities.hpp"
#include "large_kernels.hpp"
#include "reused_memory.hpp"
#include "unsigned_bytes.hpp"

namespace lowering {

/// The target `circle`.
struct Circle : TfLite {
  using accepts = Set<Without<TfLite::accepts, Amin, Ceil, UpdateSlice, NhwcTransposeConv2d, IntegerWeightOps, RealFft,
                              SegmentSum, Draw, Elu, BitwiseXor>,
                      RmsNorm, NhwcInstanceNorm>;
  using rejects =
      Set<Without<TfLite::rejects, IrregularRealFft>, GroupedConvolution, BatchedLinear, DroppedAxes, BoolMovement,
          IrregularRmsNorm, ReadOutput, FloatHardSwish, PerChannelDequantize, FloatToInt8, IntegerWhere>;

  using avoids = Without<TfLite::avoids, InnerArgMax>;

  /// What onert has no kernels for is run by LiteRT's, so the file must be right there too.
  using quirks =
      Set<litert::SpecialValues, CapFloatsBeforeInt16, CopySharedViews, PadImageForLargeKernel, StoreUnsigned,
          QuantizeThroughUInt8, RestoreInfinities, PadBeforeSlices, CopyReadOutputs, CopyControlFlowOperands>;

  /// onert cannot take sizes from a tensor.
  using skips = Set<struct RecomposeCachedAttention, struct SkipHiddenPositions>;

  static constexpr KernelIndexChecks index_checks{};

  static constexpr const char* identifier = "CIR0";

  static DTypePolicy dtypes() {
    DTypePolicy policy = TfLite::dtypes();
    // onert's kernels for these read int8 as if it were uint8.
    policy.kernels.int8 = detail::items_of<Without<int8_kernels, ArgMax, NhwcResizeBilinear>>;
    policy.uint8_kernels = detail::items_of<Without<int8_kernels, MatMul, Abs, Exp, Log, Rsqrt>>;
    return policy;
  }

  static detail::tflite::Model build(const Job<Writer>& job) {
    require(!job.options->state_as_variables,
            {"Circle's runtime has no variables; leave the state as inputs and outputs"});
    return Writer::build(job, 0);
  }

  using TfLite::encode;

  static void encode(Match<Expand> wide, Writer& w) { add_broadcast(wide, w); }
  static void encode(Match<FailIf> check, Writer& w) { detail::tflite::fail_by_reshape(check, w); }

  static void encode(Match<RmsNorm> norm, Writer& w) {
    w.add(norm.node(), detail::tflite::Code::RmsNorm, w.tensors(norm.node().operands()),
          detail::tflite::RmsNormOptions{nonzero(norm->epsilon())});
  }

  static void encode(Match<NhwcInstanceNorm> norm, Writer& w) {
    w.add(norm.node(), detail::tflite::Code::InstanceNorm, w.tensors(norm.node().operands()),
          detail::tflite::InstanceNormOptions{nonzero(norm->eps)});
  }

 private:
  /// onert reads an epsilon of zero as none given, and takes 1e-6 or 1e-5.
  static float nonzero(double epsilon) {
    return static_cast<float>(epsilon) == 0 ? std::numeric_limits<float>::min() : static_cast<float>(epsilon);
  }
};

}  // namespace lowering

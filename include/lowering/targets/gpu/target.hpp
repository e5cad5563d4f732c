// The target for LiteRT's GPU accelerator: a TFLite file that it takes whole, and that bears float16.
#pragma once

#include <lowering/targets/litert/target.hpp>

#include "avoid_fallbacks.hpp"
#include "integer_weights.hpp"
#include "large_weights.hpp"
#include "notes.hpp"

namespace lowering {

/// The target `tflite-gpu`.
struct TfLiteGpu : TfLite {
  using accepts = Set<Without<TfLite::accepts, cpu_ops, DynamicOps, Pow>, PowOfPositive, NhwcResizeNearest>;
  using rejects = Set<detail::RejectedByDevices, IntegerCumSum>;
  using avoids = Set<InexactRoot, InnerArgMax, WhileLoop>;

  /// A NaN in an argmax is left to the device.
  using quirks = Set<KeepRowsFinite, SplitLargeWeights, ReadIntegerWeightsDirectly, DequantizeAtRankFour,
                     LiftLowestKeys, RespellMisreadWeights, FitToGpu, ClearFillerChannels, NoteGpuFallbacks,
                     Without<litert::Quirks, FindNanInArgMax>>;

  static constexpr bool computes_in_half = true, adds_in_half = true;

  static DTypePolicy dtypes() {
    DTypePolicy policy = TfLite::dtypes();
    policy.integers = {{DType::Int64, DType::Int32}, {DType::Int16, DType::Int32}};
    policy.kernels =
        integer_kernels<Set<int8_kernels, NhwcResizeNearest>, Set<>>(true, &detail::litert_objection_to_scales);
    return policy;
  }

  static constexpr std::array fast_schemes{Scheme::WeightsInt8, Scheme::WeightsFloat16};

  using TfLite::encode;

  static void encode(Match<Expand> wide, Writer& w) { add_tile(wide, w); }
};

}  // namespace lowering

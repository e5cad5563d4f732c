// The target for Qualcomm's LiteRT plugin, as its compiler behaves for an SM8750 with QNN 2.51.
#pragma once

#include <lowering/targets/litert/vendor_plugin.hpp>

#include "bool_selects.hpp"
#include "casts.hpp"
#include "clamps.hpp"
#include "int16_layers.hpp"
#include "integer_pads.hpp"
#include "narrow_weights.hpp"
#include "row_updates.hpp"
#include "shifted_quotients.hpp"
#include "unread_results.hpp"

namespace lowering {

/// The target `qualcomm`.
struct Qualcomm : detail::Vendor {
  using accepts = Set<Without<common, FloorDiv>, GroupNormComposite, HalfLinear>;
  using rejects = Set<Vendor::rejects, PerChannelDequantize>;
  using quirks = Set<Vendor::quirks, SpellQuantizedClamps, RespellInt16, SelectBoolsByLogic, TruncateShiftedQuotients,
                     LowerScatterToRowUpdate, PadByCat, CastThroughInt32, ReadBothOfTopK, KeepWeightsNarrow>;
  using skips = Set<LowerScatterToUpdateSlice>;

  /// What the NPU lacks on integers, it takes in float.
  using int8_kernels = Without<TfLite::int8_kernels, Exp>;
  using int16_kernels = Without<TfLite::int16_kernels, Exp, Log, NhwcTransposeConv2d>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = Vendor::dtypes();
    policy.kernels = integer_kernels<int8_kernels, int16_kernels>(true, &detail::litert_objection_to_scales);
    policy.kernels.has_wide_biases = false;
    return policy;
  }

  using Vendor::encode;

  static void encode(Match<HalfLinear> layer, Writer& w) { detail::tflite::add_half_linear(layer, w); }
};

}  // namespace lowering

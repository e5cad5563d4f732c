#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// The QUANTIZE to int16 counts steps in an int32 before it saturates. On x86, a float beyond 2^31 steps, or infinity,
/// so becomes the lowest number. A float that the file itself computes is therefore capped first.
struct CapFloatsBeforeInt16 {
  using matches = Set<Requantize>;
  using emits = Set<Minimum, Requantize>;
  using never_adds = Set<PerChannelDequantize>;
  static constexpr bool handles_quantized_types = true;
  static constexpr bool is_safeguard = true;
  static constexpr Stage stage = Stage::Quantize;

  Rewrite operator()(Match<Requantize> change, Builder<emits> b) const {
    const Value x = change->self;
    const SharedQuantization& q = change->quantization;
    if (x.type().quantization || !q || q->storage != DType::Int16 || !is_computed(x)) return decline();
    const double cap = q->scales[0] * 0x1p17;
    const auto minimum_before = made_by<Minimum>(x);
    if (minimum_before && constant_number((*minimum_before)->other).value_or(infinity) <= 2 * cap) return decline();
    return b.make<Requantize>({minimum(b, x, cap), q});
  }

 private:
  static bool is_computed(Value x) {
    while (is_any<Reshape, Permute>(x.node())) x = x.node().operand(0);
    return !x.node().is_leaf();
  }
};

LOWERING_PASSES(CapFloatsBeforeInt16)

}  // namespace lowering

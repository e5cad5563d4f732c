#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// onert quantizes a float as if to uint8, whatever the type, and so loses all that lies below a stored 0.
struct FloatToInt8 : Form<Requantize> {
  static constexpr bool is_kept_by_rebuilds = true;
  static bool matches(Match<Requantize> change) {
    return !change->self.type().quantization && change->quantization && change->quantization->storage == DType::Int8;
  }
};

/// Quantizes to uint8 first, and goes to int8 from there.
struct QuantizeThroughUInt8 {
  using removes = Set<FloatToInt8>;
  using emits = Set<Requantize>;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Quantize;

  Value operator()(Match<Requantize> change, Builder<emits> b) const {
    const Quantization& q = *change->quantization;
    return requantize(b, requantize(b, change->self, share({DType::UInt8, q.scales, {q.zero_points[0] + 128}})),
                      change->quantization);
  }
};

LOWERING_PASSES(QuantizeThroughUInt8)

}  // namespace lowering

// Forms of the conversions between floats and integers.
#pragma once

#include "integer.hpp"

namespace lowering {

/// onert dequantizes with the first scale alone.
struct PerChannelDequantize : Form<Requantize> {
  static constexpr bool is_kept_by_rebuilds = true;
  static bool matches(Match<Requantize> change) {
    return change->self.type().quantization && !change->self.type().quantization->per_tensor();
  }
};

/// onert quantizes a float as if to uint8, whatever the type, and so loses all that lies below a stored 0.
struct FloatToInt8 : Form<Requantize> {
  static constexpr bool is_kept_by_rebuilds = true;
  static bool matches(Match<Requantize> change) {
    return !change->self.type().quantization && change->quantization && change->quantization->storage == DType::Int8;
  }
};

}  // namespace lowering

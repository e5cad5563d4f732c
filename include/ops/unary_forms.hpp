// Forms of the functions of one element.
#pragma once

#include "normalization.hpp"
#include "reduction.hpp"

namespace lowering {

namespace detail {

inline bool is_relu(Range bounds) { return bounds.low == 0 && (bounds.high == infinity || bounds.high == 6); }

}  // namespace detail

/// A hard-swish that is not quantized.
struct FloatHardSwish : Form<HardSwish> {
  static bool matches(Match<HardSwish> function) { return !function->self.type().quantization; }
};

/// A clamp that is neither ReLU nor ReLU6.
struct GeneralClamp : Form<Clamp> {
  static bool matches(Match<Clamp> clamped) { return !detail::is_relu(clamped->bounds); }
};

/// A root, on a target that gets it from an estimate of its reciprocal.
struct InexactRoot : Form<Sqrt> {
  static bool matches(Match<Sqrt> /*root*/) { return true; }
};

/// A cast from a float to an integer or a bool, or from a bool to a float.
struct IndirectCast : Form<Cast> {
  static bool matches(Match<Cast> conversion) {
    const DType from = conversion->self.dtype(), to = conversion->dtype;
    return is_float(from) ? !is_float(to) : from == DType::Bool && is_float(to);
  }
};

}  // namespace lowering

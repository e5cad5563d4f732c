// Which values cannot be NaN.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

/// Whether it is  where(y != y, a number, y).
inline bool replaces_nan(Value x) {
  const auto choice = made_by<Where>(x);
  if (!choice || std::isnan(constant_number((*choice)->self).value_or(std::nan("")))) return false;
  const auto test = made_by<NotEqual>((*choice)->condition);
  return test && (*test)->self == (*choice)->other && (*test)->other == (*choice)->other;
}

inline bool is_never_nan(Value x) {
  while (is_any<Reshape, Permute, Slice, Gather, Neg>(x.node())) x = x.node().operand(0);
  if (replaces_nan(x)) return true;
  if (!is_any<Cast, Requantize>(x.node())) return false;
  const Type& from = x.node().operand(0).type();
  return !is_float(from.dtype) || from.quantization;
}

}  // namespace lowering::detail

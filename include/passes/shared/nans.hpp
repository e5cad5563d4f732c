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

/// Whether it gives NaN only where its first operand has one.
inline bool makes_no_nan(const Node& node) {
  if (is_any<Reshape, Permute, Slice, Gather, Neg>(node)) return true;
  return is_any<Add, Minimum, Maximum>(node) && std::isfinite(constant_number(node.operand(1)).value_or(infinity));
}

/// It looks through so many selects, since each doubles the work.
inline bool is_never_nan(Value x, Int selects = 1) {
  while (makes_no_nan(x.node())) x = x.node().operand(0);
  if (replaces_nan(x)) return true;
  if (const auto choice = made_by<Where>(x); choice && selects > 0)
    return is_never_nan((*choice)->self, selects - 1) && is_never_nan((*choice)->other, selects - 1);
  if (!is_any<Cast, Requantize>(x.node())) return false;
  const Type& from = x.node().operand(0).type();
  return !is_float(from.dtype) || from.quantization;
}

}  // namespace lowering::detail

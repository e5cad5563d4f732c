// ELU, SELU and CELU, as PyTorch spells them.
#pragma once

#include "../../ops/patterns.hpp"
#include "../common.hpp"

namespace lowering::detail {

/// where(x > 0, x * above, expm1(x * inner) * below), with positive factors.
struct SpelledElu {
  Value x;
  double above, below, inner;

  /// The same as a sum of its two sides, in which `Curve` sees no positive number.
  template <class Curve>
  Value side_by_side(Builder<Set<Curve, Clamp, Add, Mul>> b) const {
    const Value negative = scale(b, clamp(b, x, {-infinity, 0}), inner);
    return add(b, scale(b, clamp(b, x, {0, infinity}), above), scale(b, b.template make<Curve>({negative}), below));
  }
};

inline std::optional<SpelledElu> find_elu(Match<Where> choice) {
  using pattern::op;
  static const pattern::Capture x, above, below, inner;
  static const auto curve = op<Expm1>(either(x, x * inner));
  static const auto elu = op<Where>(op<Greater>(x, 0), either(x, x * above), either(curve, curve * below));
  const auto factor = [](Value given) {
    if (!given) return 1.0;
    return given.rank() == 0 ? constant_number(given).value_or(0) : 0;
  };
  const auto found = match(choice.result(), elu, [&](const pattern::Found& parts) {
    const auto is_usable = [&](Value given) { return factor(given) > 0 && std::isfinite(factor(given)); };
    return is_usable(parts[above]) && is_usable(parts[below]) && is_usable(parts[inner]);
  });
  if (!found || found[x].dtype() != DType::Float32 || found[x].shape() != choice.result().shape()) return std::nullopt;
  return SpelledElu{found[x], factor(found[above]), factor(found[below]), factor(found[inner])};
}

}  // namespace lowering::detail

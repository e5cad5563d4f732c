#pragma once

#include "../shared/spelled_elu.hpp"

namespace lowering {

/// An ELU discards the exponentials of positive numbers. Those would set the scale, and round away the ones it keeps.
struct SeparateEluSides {
  using matches = Set<Where>;
  using emits = Set<Expm1, Clamp, Add, Mul>;
  using prefers = Gone<AddTensor>;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }

  Rewrite operator()(Match<Where> choice, Builder<emits> b) const {
    const std::optional<detail::SpelledElu> elu = detail::find_elu(choice);
    return elu ? Rewrite(elu->side_by_side<Expm1>(b)) : decline();
  }
};

}  // namespace lowering

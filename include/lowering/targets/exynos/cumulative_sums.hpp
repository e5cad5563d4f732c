// The plugin's builder drops the axis of a cumulative sum, and so always sums along the first.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A cumulative sum along any axis but the first.
struct InnerCumSum : Form<CumSum> {
  static bool matches(Match<CumSum> scan) { return scan->dim != 0; }
};

/// Transposes the summed axis to the front.
struct MoveCumSumFirst {
  using matches = Set<InnerCumSum>;
  using emits = Set<CumSum, Permute>;
  using prefers = Ran<ChooseLayouts>;
  static constexpr Stage stage = Stage::Shape;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<CumSum> scan, Builder<emits> b) const {
    return move_axis(b, b.make<CumSum>({move_axis(b, scan->self, scan->dim, 0), 0}), 0, scan->dim);
  }
};

LOWERING_PASSES(MoveCumSumFirst)

}  // namespace lowering

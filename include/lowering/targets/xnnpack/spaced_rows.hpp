#pragma once

#include "../../../passes/legalize/legalize_shapes.hpp"

namespace lowering {

/// A slice that takes whole rows of floats, with a step. XNNPACK has no slice with a step.
struct SliceOfSpacedRows : Form<Slice> {
  static bool matches(Match<Slice> cut) {
    if (!SteppedSlice::matches(cut) || cut->steps.back() != 1 || !is_float(cut->self.dtype())) return false;
    const Shape& shape = cut->self.shape();
    const auto fits = [&](Int axis) { return never_above(cut->sizes[axis] * cut->steps[axis], shape[axis]); };
    const Ints axes = iota(shape.length());
    return is_fixed(shape + cut->starts + cut->sizes) && std::all_of(axes.begin(), axes.end(), fits);
  }
};

/// Spells it with plain slices, which are as fast for whole rows and keep XNNPACK's graph whole.
struct DecomposeSliceOfSpacedRows : DecomposeSteppedSlice {
  using removes = Set<>;
  using matches = Set<SliceOfSpacedRows>;
  using prefers = Ran<ChooseLayouts>;
  static constexpr Stage stage = Stage::Shape;
};

LOWERING_PASSES(DecomposeSliceOfSpacedRows)

}  // namespace lowering

// Vela takes a flip only along the height or width of one image, and for the U55 only from TOSA.
#pragma once

#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// Any flip but that of one image, along its height or width.
struct FlipOutsideAnImage : Form<Flip> {
  static bool matches(Match<Flip> flip) {
    const bool is_of_an_image = flip->self.rank() == 4 && flip->self.size(0) == 1;
    return !is_constant(flip->self) && (!is_of_an_image || flip->dim == 0 || flip->dim == 3);
  }
};

/// Views the axis as the width or height of an image.
struct FlipAsAnImage {
  using matches = Set<FlipOutsideAnImage>;
  using emits = Set<SameOps, Reshape>;
  static constexpr Stage stage = Stage::Shape;

  Value operator()(Match<Flip> flip, Builder<emits> b) const { return detail::along_the_width(b, flip.node()); }
};

/// Any flip that is not folded, for a device with none.
struct FlipWithoutKernel : Form<Flip> {
  static bool matches(Match<Flip> flip) { return !is_constant(flip->self); }
};

/// A flip is a gather of known indices.
struct FlipByGather {
  using matches = Set<FlipWithoutKernel>;
  using emits = Set<Gather>;
  static constexpr Stage stage = Stage::Shape;

  Value operator()(Match<Flip> flip, Builder<emits> b) const {
    return gather(b, flip->self, flip->dim, iota(flip->self.size(flip->dim).fixed()).reversed());
  }
};

LOWERING_PASSES(FlipAsAnImage, FlipByGather)

}  // namespace lowering

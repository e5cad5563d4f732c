#pragma once

#include "../common.hpp"

namespace lowering {

/// A bilinear resize becomes two gathers and a weighted sum per axis, with the weights that PyTorch uses.
struct DecomposeResize {
  using removes = Set<NhwcResizeBilinear>;
  using emits = ResampleOps;

  Value operator()(Match<NhwcResizeBilinear> resize, Builder<emits> b) const {
    Value x = resize->input;
    for (const Int axis : {1, 2}) {
      x = resample(b, x, axis,
                   linear_resampling({x.size(axis).fixed(), resize->output_size[axis - 1], resize->align_corners}));
    }
    return x;
  }
};

}  // namespace lowering

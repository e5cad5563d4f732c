// A bilinear resize becomes two gathers and a weighted sum per axis, with the weights that PyTorch uses.
#pragma once

#include "../common.hpp"

namespace lowering {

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

/// A growth by 2, 4 or 8 becomes a nearest resize, smoothed by a box as wide as the factor. Unless corners are aligned,
/// a second box of two cells centres that. Any other is gathered.
template <Int most>
struct DecomposeResizeBeyond {
  using matches = Set<ResizeBeyond<most>>;
  using emits = Set<ResampleOps, NhwcResizeNearest, NhwcAvgPool2d, Slice, Cat>;
  using only_for = matches;
  using establishes = Set<ResizesWithinLimits>;

  Value operator()(Match<NhwcResizeBilinear> resize, Builder<emits> b) const {
    const Int factor = detail::whole_factor(*resize), margin = factor / 2;
    if (!Ints{2, 4, 8}.contains(factor)) return DecomposeResize{}(resize, b);
    Value x = b.template make<NhwcResizeNearest>({resize->input, factor});
    if (resize->align_corners) return smoothed(b, x, factor);
    for (const Int axis : {1, 2}) {
      const Value first = slice(b, x, axis, 0, margin), last = slice(b, x, axis, x.size(axis) - margin, margin);
      x = cat(b, {first, x, last}, axis);
    }
    return smoothed(b, smoothed(b, x, factor), 2);
  }

 private:
  static Value smoothed(Builder<NhwcAvgPool2d> b, Value x, Int width) {
    return b.make<NhwcAvgPool2d>({x, {width, width}, {1, 1}});
  }
};

}  // namespace lowering

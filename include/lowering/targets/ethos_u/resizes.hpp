#pragma once

#include "../../../passes/decompose/decompose_resize.hpp"

namespace lowering {

/// A bilinear resize that the NPU lacks. It has a growth by 2, 4 or 8 along both axes, but without aligned corners only
/// up to `most`. If that is 0, it has none.
template <Int most>
struct ResizeBeyond : Form<NhwcResizeBilinear> {
  static bool matches(Match<NhwcResizeBilinear> resize) {
    const Int factor = detail::whole_factor(*resize);
    return most == 0 || !Ints{2, 4, 8}.contains(factor) || (!resize->align_corners && factor > most);
  }
};

/// A growth by 2, 4 or 8 becomes a nearest resize, smoothed by a box as wide as the factor. Unless corners are aligned,
/// a second box of two cells centres that. Any other is gathered.
template <Int most>
struct DecomposeResizeBeyond {
  using matches = Set<ResizeBeyond<most>>;
  using emits = Set<ResampleOps, NhwcResizeNearest, NhwcAvgPool2d, Slice, Cat>;
  static constexpr Stage stage = Stage::Decompose;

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

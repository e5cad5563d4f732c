#pragma once

#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// A mean of a batch, or one along the channels of an image of several rows and columns.
struct MeanBeyondVela : Form<MeanDim> {
  static bool matches(Match<MeanDim> mean) {
    if (mean->self.rank() > 4) return false;
    const Shape image = with_rank(mean->self.shape(), 4);
    return image[0] != 1 || (mean->dim.contains(mean->self.rank() - 1) && !image.from(1).contains(1));
  }
};

/// The axes become the width of one image, or take turns if that would be too wide.
struct MeanAsAnImage {
  using matches = Set<MeanBeyondVela>;
  using emits = Set<MeanDim, Reshape, Permute>;
  using prefers = Optimized;
  static constexpr Stage stage = Stage::Shape;

  Value operator()(Match<MeanDim> mean, Builder<emits> b) const {
    constexpr Int widest = 4095;
    const Ints& axes = mean->dim;
    const Size count = element_count(mean->self.shape().picked(axes));
    Value x = mean->self;
    if (count.fixed() <= widest) {
      Ints others = iota(x.rank());
      others.erase_if([&](Int axis) { return axes.contains(axis); });
      x = permute(b, x, others.first(axes[0]) + axes + others.from(axes[0]));
      x = along(b, merge_axes(b, x, axes[0], axes[0] + axes.length()), axes[0]);
    } else {
      for (const Int axis : axes) x = along(b, x, axis);
    }
    return reshape(b, x, mean.result().shape());
  }

 private:
  static Value along(Builder<emits> b, Value x, Int axis) {
    const Shape image = detail::shape_around(x.shape(), axis);
    const Value means = image[3] == 1 ? reduce<MeanDim>(b, reshape(b, x, {1, 1, image[1], image[2]}), {3})
                                      : reduce<MeanDim>(b, reshape(b, x, image), {2});
    return reshape(b, means, x.shape().with(axis, 1));
  }
};

LOWERING_PASSES(MeanAsAnImage)

}  // namespace lowering

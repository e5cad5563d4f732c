// Moves that give an op the one axis or shape in which an NPU has it.
#pragma once

#include "../shared/scaled_moves.hpp"

namespace lowering {

/// Views the axis as the width or height of an image.
struct FlipAsAnImage {
  using matches = Set<FlipOutsideAnImage>;
  using emits = Set<SameOps, Reshape>;
  using only_for = matches;
  using establishes = Set<FlipsOfImages>;

  Value operator()(Match<Flip> flip, Builder<emits> b) const { return detail::along_the_width(b, flip.node()); }
};

/// The axes become the width of one image, or take turns if that would be too wide.
struct MeanAsAnImage {
  using matches = Set<MeanBeyondVela>;
  using emits = Set<MeanDim, Reshape, Permute>;
  using only_for = matches;
  using establishes = Set<MeansOfImages>;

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

/// Transposes the searched axis to the end.
struct MoveArgMaxLast {
  using matches = Set<InnerArgMax>;
  using emits = Set<ArgMax, Permute>;
  using only_for = matches;
  using prefers = Set<LayoutsChosen>;
  using establishes = Set<ArgMaxesLast>;

  Value operator()(Match<ArgMax> search, Builder<emits> b) const {
    return b.make<ArgMax>({move_axis(b, search->self, search->dim, -1), search->self.rank() - 1});
  }
};

/// Transposes the summed axis to the front.
struct MoveCumSumFirst {
  using matches = Set<InnerCumSum>;
  using emits = Set<CumSum, Permute>;
  using only_for = matches;
  using prefers = Set<LayoutsChosen>;
  using establishes = Set<CumSumsFirst>;

  Value operator()(Match<CumSum> scan, Builder<emits> b) const {
    return move_axis(b, b.make<CumSum>({move_axis(b, scan->self, scan->dim, 0), 0}), 0, scan->dim);
  }
};

}  // namespace lowering

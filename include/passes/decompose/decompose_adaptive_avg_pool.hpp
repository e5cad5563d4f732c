#pragma once

#include "../common.hpp"

namespace lowering {

/// An adaptive average pool becomes a mean, a plain pool, or, where its windows differ, a weighted sum of gathers.
struct DecomposeAdaptiveAvgPool {
  using removes = Set<AdaptiveAvgPool2d>;
  using emits = Set<MeanDim, AvgPool2d, Sum, Where, Cast, Div, ResampleOps, AdaptiveWindows::emits>;
  using needs = Set<WideStatistics>;

  Value operator()(Match<AdaptiveAvgPool2d> pool, Builder<emits> b) const {
    Value x = pool->self;
    const Ints& wanted = pool->output_size;
    if (wanted == Ints{1, 1}) return reduce<MeanDim>(b, x, {-2, -1});
    const Shape sizes = x.shape().last(2);
    const Shape kernel{floor_div(sizes[0], wanted[0]), floor_div(sizes[1], wanted[1])};
    if (sizes == to_shape(wanted)) return x;
    if (is_fixed(kernel) && sizes == Shape{kernel[0] * wanted[0], kernel[1] * wanted[1]})
      return b.make<AvgPool2d>({x, fixed(kernel)});
    for (const Int i : {0, 1}) x = average_along(b, x, x.rank() - 2 + i, wanted[i]);
    return x;
  }

 private:
  /// Shorter windows are filled up with cells that are masked out.
  static Value average_along(Builder<emits> b, Value x, Int axis, Int count) {
    if (x.size(axis) == count) return x;
    const AdaptiveWindows windows(b, x.size(axis), count);
    const Value inside = reshape(b, windows.is_inside, windows.cells.shape() + Shape::filled(x.rank() - axis - 1, 1));
    const Value sums = reduce<Sum>(b, where(b, inside, gather(b, x, axis, windows.cells), 0), {axis + 1}, false);
    return mul(b, sums, along_axis(b, div(b, 1, cast(b, windows.lengths, x.dtype())), axis, x.rank()));
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// A dilated max pool becomes the maximum of shifted, strided slices, one axis after the other.
///
/// That takes kh + kw slices, works for any stride, and needs no particular layout.
struct DecomposeMaxPool2d {
  using removes = Set<DilatedMaxPool2d>;
  using emits = Set<Pad, Slice, Maximum>;

  Value operator()(Match<DilatedMaxPool2d> pool, Builder<emits> b) const {
    const Window window = pool->window(2);
    return pool_along(b, pool_along(b, pool->self, -2, window[0]), -1, window[1]);
  }

 private:
  static Value pool_along(Builder<emits> b, Value x, Int axis, WindowAxis w) {
    require(w.kernel <= limits::unrolled_steps,
            {"a dilated window of ", w.kernel, " is past the limit of ", limits::unrolled_steps});
    const Size count = w.output(x.size(axis));
    w = w.without_ceil_mode(x.size(axis));
    const Value padded =
        pad_axis(b, x, axis, w.before, w.after, is_float(x.dtype()) ? -infinity : lowest_of(x.dtype()));
    Value best = slice(b, padded, axis, 0, count, w.stride);
    for (Int tap = 1; tap < w.kernel; ++tap)
      best = maximum(b, best, slice(b, padded, axis, tap * w.dilation, count, w.stride));
    return best;
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// max_pool1d(x)  becomes  squeeze(max_pool2d(unsqueeze(x))), over an image of one row.
struct DecomposeMaxPool1d {
  using removes = Set<MaxPool1d>;
  using emits = Set<MaxPool2d, Reshape>;

  Value operator()(Match<MaxPool1d> pool, Builder<emits> b) const {
    const WindowAxis w = pool->window(1)[0];
    const Value row = unsqueeze(b, pool->self, -2);
    return squeeze(
        b, b.make<MaxPool2d>({row, {1, w.kernel}, {1, w.stride}, {0, w.before}, {1, w.dilation}, w.ceil_mode}), -2);
  }
};

}  // namespace lowering

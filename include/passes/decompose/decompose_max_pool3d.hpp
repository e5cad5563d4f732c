#pragma once

#include "decompose_max_pool_indices.hpp"

namespace lowering {

/// max_pool3d(x)  becomes two 2-D pools: one over height and width, with depth among the channels, then one over depth.
struct DecomposeMaxPool3d {
  using removes = Set<MaxPool3d, MaxPool3dWithIndices>;
  using emits = Set<MaxPool2d, detail::PoolIndexOps>;
  using clears = Set<NoDType<DType::Int64>>;

  Value operator()(Match<MaxPool3d> pool, Builder<emits> b) const { return maxima(*pool, pool.result().shape(), b); }

  Values operator()(Match<MaxPool3dWithIndices> pool, Builder<emits> b) const {
    return {maxima(*pool, pool.result().shape(), b), detail::max_pool_indices(b, pool.node(), 3)};
  }

 private:
  static Value maxima(const MaxPoolArgs& pool, const Shape& result, Builder<emits> b) {
    const Value x = raise_rank(b, pool.self, 5);
    const Value planes = b.make<MaxPool2d>({merge_axes(b, x, 1, 3), pool.kernel_size.from(1), pool.stride.from(1),
                                            pool.padding.from(1), pool.dilation.from(1), pool.ceil_mode});
    const Value columns = reshape(b, planes, x.shape().first(3) + Shape{planes.size(2) * planes.size(3)});
    const WindowAxis depth = pool.window(3)[0];
    const Value pooled = b.make<MaxPool2d>(
        {columns, {depth.kernel, 1}, {depth.stride, 1}, {depth.before, 0}, {depth.dilation, 1}, pool.ceil_mode});
    return reshape(b, pooled, result);
  }
};

}  // namespace lowering

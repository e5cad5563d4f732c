#pragma once

#include "../shared/pool_indices.hpp"

namespace lowering {

/// A max pool with indices becomes a plain one, and, if anything reads the indices, a search of each window.
struct DecomposeMaxPoolIndices {
  using removes = Set<MaxPool2dWithIndices>;
  using emits = Set<MaxPool2d, detail::PoolIndexOps>;
  using clears = Set<NoDType<DType::Int64>>;

  Values operator()(Match<MaxPool2dWithIndices> pool, Builder<emits> b) const {
    return {b.make<MaxPool2d>(*pool), detail::max_pool_indices(b, pool.node(), 2)};
  }
};

}  // namespace lowering

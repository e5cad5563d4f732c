// A permute of high rank merges the axes that stay neighbours. If it is still above the limit, it takes several steps.
#pragma once

#include "../common.hpp"

namespace lowering {

template <Int limit>
struct LimitPermuteRank {
  using removes = Set<HighRankPermute<limit>>;
  using emits = Set<Permute, Reshape>;

  Value operator()(Match<Permute> permutation, Builder<emits> b) const {
    const auto [shape, dims] = detail::MergedPermutation(permutation->self.shape(), permutation->dims);
    const Shape& result = permutation.result().shape();
    if (dims.length() <= limit) return reshape(b, permute(b, reshape(b, permutation->self, shape), dims), result);

    // Bring the first misplaced axis forward, at rank 4. The rest comes back to this pass.
    Int place = 0;
    while (dims[place] == place) ++place;
    const Int axis = dims[place];
    const Shape blocks{element_count(shape.first(place)), element_count(shape.first(axis).from(place)), shape[axis],
                       element_count(shape.from(axis + 1))};
    const Ints done = iota(dims.length()).dropping(axis).inserting(place, axis);
    const Value moved = permute(b, reshape(b, permutation->self, blocks), {0, 2, 1, 3});
    return reshape(b, permute(b, reshape(b, moved, shape.picked(done)), inverse(done).picked(dims)), result);
  }
};

}  // namespace lowering

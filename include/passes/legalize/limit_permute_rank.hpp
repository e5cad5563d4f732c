// A permute of high rank merges the axes that stay neighbours. If it is still above the limit, it takes several steps.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline Value permuted_within_rank(Int limit, Match<Permute> permutation, Builder<Set<Permute, Reshape>> b) {
  const auto [shape, dims] = MergedPermutation(permutation->self.shape(), permutation->dims);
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

}  // namespace detail

/// Brings the rank of each Permute within the limit of a target.
template <class Target>
struct LimitPermuteRank {
  using Limit = detail::LimitOf<HighRankPermute, Target>;
  using removes = typename Limit::Forms;
  using emits = Set<Permute, Reshape>;
  static_assert(Limit::lowest >= 4, "no pass lowers a rank below 4; say so in why_not");

  Value operator()(Match<Permute> permutation, Builder<emits> b) const {
    return detail::permuted_within_rank(Limit::lowest, permutation, b);
  }
};

}  // namespace lowering

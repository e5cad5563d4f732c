// Keeps zero and NaN away from the kernels that treat them otherwise than PyTorch, unless they provably cannot occur.
#pragma once

#include "../common.hpp"

namespace lowering {

/// rsqrt(x)  becomes  1 / sqrt(x).
struct DivideByRoot {
  using matches = Set<RsqrtOfPossibleZero>;
  using emits = Set<Sqrt, Div>;
  using only_for = matches;
  using prefers = TypesAssigned;
  using establishes = Set<RootsOfZeroGuarded>;

  Value operator()(Match<Rsqrt> root, Builder<emits> b) const { return div(b, 1, b.make<Sqrt>({root->self})); }
};

/// A lane with a NaN is searched for its flags instead. To put infinity in its place would confuse the two.
struct FindNanInArgMax {
  using matches = Set<ArgMaxOfPossibleNan>;
  using emits = Set<ArgMax, NotEqual, Cast, Amax, Greater, Where>;
  using only_for = matches;
  using prefers = TypesAssigned;
  using establishes = Set<NanFoundInArgMax>;

  Value operator()(Match<ArgMax> search, Builder<emits> b) const {
    const Value x = search->self, flags = cast(b, not_equal(b, x, x), x.dtype());
    const Value has_nan = greater(b, reduce<Amax>(b, flags, {search->dim}), 0);
    return b.make<ArgMax>({where(b, has_nan, flags, x), search->dim});
  }
};

}  // namespace lowering

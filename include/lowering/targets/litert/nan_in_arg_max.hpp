#pragma once

#include "../../../passes/shared/nans.hpp"

namespace lowering {

namespace detail {

inline bool flags_nan_in(Value flags, Value x) {
  if (!made_by<Cast>(flags)) return false;
  const auto test = made_by<NotEqual>(flags.node().operand(0));
  return test && (*test)->self == x && (*test)->other == x;
}

}  // namespace detail

/// PyTorch finds the first NaN. The kernels of LiteRT and onert pass over it.
struct ArgMaxOfPossibleNan : Form<ArgMax> {
  static bool matches(Match<ArgMax> search) {
    if (!is_float(search->self.dtype()) || detail::is_never_nan(search->self)) return false;
    const auto guarded = made_by<Where>(search->self);
    return !guarded || !detail::flags_nan_in((*guarded)->self, (*guarded)->other);
  }
};

/// Where a row has a NaN, the search runs on flags that mark the NaNs. Replacing them by infinity would confuse the
/// two.
struct FindNanInArgMax {
  using matches = Set<ArgMaxOfPossibleNan>;
  using emits = Set<ArgMax, NotEqual, Cast, Amax, Greater, Where>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<ArgMax> search, Builder<emits> b) const {
    const Value x = search->self, flags = cast(b, not_equal(b, x, x), x.dtype());
    const Value has_nan = greater(b, reduce<Amax>(b, flags, {search->dim}), 0);
    return b.make<ArgMax>({where(b, has_nan, flags, x), search->dim});
  }
};

LOWERING_PASSES(FindNanInArgMax)

}  // namespace lowering

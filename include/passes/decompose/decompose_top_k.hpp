// top-k without a sort. A few are picked one after the other. For many, each element counts those that beat it.
#pragma once

#include "../common.hpp"

namespace lowering {

struct DecomposeTopK {
  using removes = Set<TopK>;
  using emits = Set<OffsetOps, Gather, Cat, Amax, Amin, Sum, Where, Equal, Greater, GreaterEqual, LogicalAnd, NotEqual>;

  static constexpr Int most_picks = 512;

  Values operator()(Match<TopK> top, Builder<emits> b) const {
    const Value x = top->self;
    const Value keys = is_float(x.dtype()) ? where(b, equal(b, x, x), x, infinity) : x;  // NaN sorts first
    const bool can_count = (element_count(x.shape()) * x.size(-1)).hint() <= limits::table_elements;
    require(can_count || top->k <= most_picks,
            {"it would take ", top->k, " rounds on this target, and the limit is ", most_picks});
    const Value indices = can_count && top->k > 4 ? by_counting(b, keys, top->k) : by_picking(b, keys, top->k);
    return {take_along(b, x, -1, indices), indices};
  }

 private:
  static Value by_picking(Builder<emits> b, Value keys, Int k) {
    const Value position = arange(b, keys.size(-1));
    const Value past_the_end = number(b, keys.size(-1), DType::Int32);
    Value is_left = b.scalar(true, DType::Bool);
    Values picks;
    for (Int round = 0; round < k; ++round) {
      const Value best =
          reduce<Amax>(b, where(b, is_left, keys, is_float(keys.dtype()) ? -infinity : lowest_of(keys.dtype())), {-1});
      const Value is_best = logical_and(b, is_left, equal(b, keys, best));
      picks.push_back(reduce<Amin>(b, where(b, is_best, position, past_the_end), {-1}));
      is_left = logical_and(b, is_left, not_equal(b, position, picks.back()));
    }
    return cat(b, picks, -1);
  }

  static Value by_counting(Builder<emits> b, Value keys, Int k) {
    const Value position = arange(b, keys.size(-1));
    const Value own = unsqueeze(b, keys, -1);
    const Value rival = unsqueeze(b, keys, -2);
    const Value rival_is_earlier = greater(b, unsqueeze(b, position, -1), position);
    const Value wins_ties = greater_equal(b, rival, own);
    const Value beaten = where(b, rival_is_earlier, wins_ties, greater(b, rival, own));
    const Value place = reduce<Sum>(b, cast(b, beaten, DType::Int32), {-1}, false);
    const Value places_wanted = unsqueeze(b, arange(b, k), -1);
    return reduce<Amax>(b, where(b, equal(b, unsqueeze(b, place, -2), places_wanted), position, 0), {-1}, false);
  }
};

}  // namespace lowering

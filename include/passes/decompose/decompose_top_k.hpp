#pragma once

#include <bit>

#include "../common.hpp"

namespace lowering {

/// top-k for targets that cannot sort. A few are picked one after the other. For many, each element counts those that
/// beat it. Where that would be too many pairs, a sorting network orders them all.
struct DecomposeTopK {
  using removes = Set<TopK>;
  using emits = Set<OffsetOps, Gather, Cat, Amax, Amin, Sum, Where, Equal, Greater, GreaterEqual, LogicalAnd, NotEqual,
                    LogicalNot, Pad, Slice, Expand>;

  static constexpr Int most_picks = 512;
  static constexpr Int picks_worth_a_network = 64;
  static constexpr Int longest_network = 1 << 18;

  Values operator()(Match<TopK> top, Builder<emits> b) const {
    const Value x = top->self;
    const Value keys = is_float(x.dtype()) ? where(b, equal(b, x, x), x, infinity) : x;  // NaN sorts first
    const Value indices = best_positions(b, keys, top->k);
    return {take_along(b, x, -1, indices), indices};
  }

 private:
  static Value best_positions(Builder<emits> b, Value keys, Int k) {
    const bool can_count = (element_count(keys.shape()) * keys.size(-1)).in_example() <= limits::table_elements;
    if (can_count && k > 4) return by_counting(b, keys, k);
    const bool can_sort = keys.size(-1).is_fixed() && keys.size(-1).fixed() <= longest_network;
    if (k > picks_worth_a_network && can_sort) return by_network(b, keys, k);
    require(k <= most_picks, {"it would take ", k, " rounds on this target, and the limit is ", most_picks});
    return by_picking(b, keys, k);
  }

  static double worst_key(DType dtype) { return is_float(dtype) ? -infinity : lowest_of(dtype); }

  static Value by_picking(Builder<emits> b, Value keys, Int k) {
    const Value position = arange(b, keys.size(-1));
    const Value past_the_end = number(b, keys.size(-1), DType::Int32);
    Value is_left = b.scalar(true, DType::Bool);
    Values picks;
    for (Int round = 0; round < k; ++round) {
      const Value best = reduce<Amax>(b, where(b, is_left, keys, worst_key(keys.dtype())), {-1});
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

  /// Batcher's bitonic sort, in log2(n)^2 / 2 rounds. Positions break ties, which also keeps the padding last.
  static Value by_network(Builder<emits> b, Value keys, Int k) {
    const Int length = keys.size(-1).fixed();

    const auto padded = static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(length)));
    keys = pad_axis(b, keys, -1, 0, padded - length, worst_key(keys.dtype()));
    Value position = expand(b, arange(b, padded), keys.shape());
    for (Int run = 2; run <= padded; run *= 2) {
      for (Int gap = run / 2; gap > 0; gap /= 2) {
        Ints partners = iota(padded), is_front = partners;
        for (Int& each : partners) each ^= gap == run / 2 ? run - 1 : gap;  // a merge starts by mirroring the run
        for (Int& each : is_front) each = (each & gap) == 0 ? 1 : 0;
        const Value rival = gather(b, keys, -1, partners), rival_position = gather(b, position, -1, partners);
        const Value is_earlier = greater(b, rival_position, position), is_tied = equal(b, keys, rival);
        const Value wins = where(b, is_tied, is_earlier, greater(b, keys, rival));
        const Value loses = logical_not(b, wins);
        const Value stays = where(b, b.integers(is_front, DType::Bool), wins, loses);
        keys = where(b, stays, keys, rival);
        position = where(b, stays, position, rival_position);
      }
    }
    return slice(b, position, -1, 0, k);
  }
};

}  // namespace lowering

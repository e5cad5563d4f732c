// Sorting and order statistics. NaN sorts above every number, and equal elements keep their order.
#pragma once

#include "searching.hpp"

namespace lowering::detail::aten {

/// The positions, in int32, of the first `count` elements of the last axis in sorted order.
inline Value sorted_positions(AnyBuilder b, Value x, const Size& count, bool descending = false) {
  const auto sorted = [&](Value keys, const Size& kept) {
    return top_k(b, descending ? keys : order_reversed(b, keys), kept)[1];
  };
  if (x.dtype() != DType::Float64) return sorted(sort_keys(b, x), count);
  // A key that makes room in float64 could not be narrowed. So a second sort parts NaN from infinity.
  const Value order = sorted(where(is_nan(x), infinity, x)(b), x.size(-1));
  return take_along(b, order, -1, sorted(cast(is_nan(take_along(b, x, -1, order)), DType::Float32)(b), count));
}

inline Value sorted_positions(AnyBuilder b, Value x) { return sorted_positions(b, x, x.size(-1)); }

/// Makes `dim` the last axis. Without one, all elements form a single lane.
inline Value lanes_along(AnyBuilder b, Value x, const std::optional<Int>& dim) {
  return dim ? move_axis(b, with_an_axis(b, x), *dim, -1) : flatten(b, x);
}

/// The elements at `places` and those places, as the two results of an operator along `dim`.
inline Values elements_and_places(const Speller& b, Value lanes, Value places, Int dim) {
  Values both{take_along(b, lanes, -1, places), cast(b, places, DType::Int64)};
  for (Value& each : both) each = reshape(b, move_axis(b, each, -1, dim), b.recorded().shape);
  return both;
}

struct SortArgs {
  Value self;
  Int dim = -1;
  bool descending = false;
  NoEffect stable;  // it always is
};

inline Values spell_sort(const SortArgs& args, const Speller& b) {
  const Value x = lanes_along(b, args.self, args.dim);
  return elements_and_places(b, x, sorted_positions(b, x, x.size(-1), args.descending), args.dim);
}

struct TopKAlongArgs {
  Value self;
  Size k;
  Int dim = -1;
  bool largest = true;
  NoEffect sorted = {};  // unsorted results may come in any order
};

inline Values spell_topk(const TopKAlongArgs& args, const Speller& b) {
  const Value x = lanes_along(b, args.self, args.dim);
  if (!args.largest) return elements_and_places(b, x, sorted_positions(b, x, args.k), args.dim);
  Values best = top_k(b, x, args.k);
  best[1] = cast(b, best[1], DType::Int64);
  for (Value& each : best) each = args.self.rank() == 0 ? reshape(b, each, {}) : move_axis(b, each, -1, args.dim);
  return best;
}

struct RankArgs {
  Value self;
  Int k = 1;
  Int dim = -1;
  NoEffect keepdim;  // the recorded shape tells
};

inline Values spell_kthvalue(const RankArgs& args, const Speller& b) {
  const Value x = lanes_along(b, args.self, args.dim);
  return elements_and_places(b, x, slice(b, sorted_positions(b, x, args.k), -1, args.k - 1, 1), args.dim);
}

/// The end of the first of the longest runs in sorted order.
inline Values spell_mode(const RankArgs& args, const Speller& b) {
  const Value x = lanes_along(b, args.self, args.dim), order = sorted_positions(b, x);
  const Value sorted = take_along(b, x, -1, order), run_starts = search_sorted(b, sorted, sorted, false);
  const Value end = b.make<ArgMax>({(arange(b, x.size(-1)) - run_starts)(b), -1});
  return elements_and_places(b, x, take_along(b, order, -1, unsqueeze(b, end, -1)), args.dim);
}

struct MedianArgs {
  Value self;
  std::optional<Int> dim;
  NoEffect keepdim;
};

template <bool skips_nan>
Values spell_median(const MedianArgs& args, const Speller& b) {
  const Value x = lanes_along(b, args.self, args.dim);
  const Formula numbers = count(equal(x, x), {-1}, true), middle = quotient(maximum(numbers - 1, 0), 2);
  const Value rank = (skips_nan ? middle : where(numbers < x.size(-1), numbers, middle))(b);  // or the first NaN
  const Value place = take_along(b, sorted_positions(b, x), -1, rank);
  return elements_and_places(b, x, place, args.dim.value_or(0)).first(args.dim ? 2 : 1);
}

struct QuantileArgs {
  Value self;
  Operand q;
  std::optional<Int> dim;
  NoEffect keepdim;
  std::string interpolation = "linear";
};

template <bool skips_nan>
Value spell_quantile(const QuantileArgs& args, const Speller& b) {
  const Value x = lanes_along(b, args.self, args.dim), sorted = take_along(b, x, -1, sorted_positions(b, x));
  const Formula numbers = count(equal(x, x), {-1}, true);
  Formula rank = flatten(b, as_tensor(b, args.q, x.dtype())) * maximum(numbers - 1, 0);
  if (!skips_nan) rank = where(numbers < x.size(-1), x.size(-1) - 1, rank);
  const auto at = [&](const Formula& whole) { return take_along(b, sorted, -1, cast(whole, DType::Int32)(b)); };
  const auto interpolated = [&]() -> Formula {
    const std::string& how = args.interpolation;
    if (how == "nearest") return at(round(rank));
    const Value lower = at(floor(rank)), higher = at(applied<Ceil>(rank));
    if (how == "lower" || how == "higher") return how == "lower" ? lower : higher;
    require(how == "linear" || how == "midpoint", {"interpolation='", how, "' is unknown"});
    return lower + (higher - lower) * (how == "linear" ? rank - floor(rank) : 0.5);
  };
  return shaped_as_recorded(b, move_axis(b, interpolated()(b), -1, 0));
}

template <class Deferred = void>
void add_sorting(Registry& r) {
  r.add("sort", &spell_sort);
  r.add("argsort", [](const SortArgs& args, const Speller& b) { return spell_sort(args, b)[1]; });
  r.add("msort", [](const SelfArgs& args, const Speller& b) { return spell_sort({args.self, 0, false, {}}, b)[0]; });
  r.add("topk", &spell_topk);
  r.add("kthvalue", &spell_kthvalue);
  r.add("mode", &spell_mode);
  r.add("median", &spell_median<false>);
  r.add("nanmedian", &spell_median<true>);
  r.add("quantile", &spell_quantile<false>);
  r.add("nanquantile", &spell_quantile<true>);
}

}  // namespace lowering::detail::aten

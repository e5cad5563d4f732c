// Binary search, and the operators that come down to it or to counting.
#pragma once

#include "formula.hpp"
#include "indexing.hpp"

namespace lowering::detail::aten {

/// For each of 0 to count - 1, the first bin whose end lies past it.
inline Value bins_ending_at(AnyBuilder b, Value ends, const Size& count) {
  const Value narrow = cast(b, ends, DType::Int32);
  return search_sorted(b, narrow, arange(b, count), true);
}

struct SearchArgs {
  OptionalValue sorted_sequence, boundaries;
  Operand self;
  NoEffect out_int32;  // the recorded dtype tells
  bool right = false;
  std::string side;
  OptionalValue sorter;
};

inline Value spell_searchsorted(const SearchArgs& args, const Speller& b) {
  Value sorted = first_given({args.sorted_sequence, args.boundaries});
  if (args.sorter) sorted = checked_take_along(b, sorted, -1, *args.sorter);
  const DType dtype = result_dtype({sorted, args.self});
  const Values both{cast(b, sorted, dtype), as_tensor(b, args.self, dtype)};
  return as_recorded(b, search_sorted(b, both[0], both[1], args.right || args.side == "right"));
}

struct IsInArgs {
  std::optional<Operand> elements, element, test_elements, test_element;
  NoEffect assume_unique;
  bool invert = false;
};

inline Value spell_isin(const IsInArgs& args, const Speller& b) {
  const Operand sought = args.elements.value_or(args.element.value_or(0));
  const Operand among = args.test_elements.value_or(args.test_element.value_or(0));
  const DType dtype = result_dtype({sought, among});
  const Values both{unsqueeze(b, as_tensor(b, sought, dtype), -1), flatten(b, as_tensor(b, among, dtype))};
  require_affordable(element_count(both[0].shape()) * both[1].size(0));
  const Value found = b.make<Any>({equal(b, both[0], both[1]), Ints{-1}});
  return args.invert ? logical_not(b, found) : found;
}

struct RepeatEachArgs {
  OptionalValue self;
  Operand repeats;
  std::optional<Int> dim;
  NoEffect output_size;  // the recorded shape tells
};

inline Size repeated_length(const Speller& b, const RepeatEachArgs& args, Int axis) {
  Size recorded = b.recorded().shape[axis];
  if (!is_open(recorded)) return recorded;
  Value repeats = args.repeats.tensor();
  if (args.self)
    repeats = expand(b, flatten(b, repeats), {args.dim ? args.self->size(axis) : element_count(args.self->shape())});
  return b.size_from(sum(repeats)(b), recorded, recorded);
}

inline Value spell_repeat_interleave(const RepeatEachArgs& args, const Speller& b) {
  const Int axis = wrap_axis(args.dim.value_or(0), b.recorded().rank());
  const Size total = repeated_length(b, args, axis);
  if (args.repeats.is_tensor())
    fail_outside(b, args.repeats.tensor(), {0, infinity}, "a number of repeats is negative");
  if (!args.self) return as_recorded(b, bins_ending_at(b, running_count(b, args.repeats.tensor()), total));
  const Value x = args.dim ? *args.self : flatten(b, *args.self);
  if (!args.repeats.is_tensor() || element_count(args.repeats.tensor().shape()) == 1)
    return x.size(axis) == 0 ? x : repeat_axis(b, x, axis, floor_div(total, x.size(axis)), true);
  return gather(b, x, axis, bins_ending_at(b, running_count(b, args.repeats.tensor()), total));
}

/// From a column of offsets into a tensor of `shape` to a row of int64 indices for each.
inline Value coordinates_of(AnyBuilder b, Value offsets, const Shape& shape) {
  if (shape.length() == 1) return cast(b, offsets, DType::Int64);
  Shape strides, periods;
  for (Int axis = 0; axis < shape.length(); ++axis) {
    strides.push_back(max(element_count(shape.from(axis + 1)), 1));
    periods.push_back(max(shape[axis], 1));
  }
  const Formula steps = quotient(offsets, size_vector(b, strides)), sizes = size_vector(b, periods);
  return cast(steps - quotient(steps, sizes) * sizes, DType::Int64)(b);
}

struct NonzeroStaticArgs {
  Value self;
  Size size;
  Int fill_value = -1;
};

inline Value spell_nonzero_static(const NonzeroStaticArgs& args, const Speller& b) {
  const Shape& shape = args.self.shape();
  if (shape.empty() || element_count(shape) == 0) return full(b, b.recorded().shape, args.fill_value, DType::Int64);
  const Value offsets = unsqueeze(b, bins_ending_at(b, running_count(b, as_bool(b, args.self)), args.size), 1);
  return where(offsets < element_count(shape), coordinates_of(b, offsets, shape), args.fill_value)(b);
}

struct MaskedScatterArgs {
  Value self, mask, source;
};

inline Value spell_masked_scatter(const MaskedScatterArgs& args, const Speller& b) {
  const Value mask = expand(b, args.mask, b.recorded().shape);
  if (element_count(args.source.shape()) == 0) return expand(b, args.self, mask.shape());
  Value source = flatten(b, args.source);
  if (!never_above(1, source.size(0))) {  // where the mask is not set, element 0 is read
    b.make<FailIf>(
        {(count(flatten(b, mask)) > source.size(0))(b), "a mask selects more elements than there are values"});
    source = pad_axis(b, source, 0, 0, 1);
  }
  return where(b, mask, checked_gather(b, source, 0, turns_in_mask(b, mask)), args.self);
}

/// `bins` + 1 edges over `range`, or if that is empty, over the data. Data of one value gets `margin` on each side.
inline Value even_edges(AnyBuilder b, Value x, Int bins, const Reals& range, double margin) {
  require(bins > 0 && bins < limits::table_elements,
          {"it takes from 1 to ", limits::table_elements - 1, " bins, not ", bins});
  const bool is_given = range.size() == 2;
  const Formula least = is_given ? cast(range[0], x.dtype()) : reduced<Amin>(x);
  const Formula most = is_given ? cast(range[1], x.dtype()) : reduced<Amax>(x);
  const Formula slack = equal(least, most) * margin, low = least - slack, high = most + slack;
  const Formula step = (high - low) / bins, place = cast(arange(b, bins + 1), x.dtype());
  return where(place < (bins + 1) / 2, low + step * place, high - step * (bins - place))(b);
}

/// The sum of the weights that fall into each bin. Those that do not count go to one more bin, which is cut off.
inline Value totals_by_bin(AnyBuilder b, const Formula& bin, const Formula& counts, Value weights, const Size& bins) {
  const Value index = cast(where(counts, bin, bins), DType::Int32)(b);
  const Value zeros = full(b, {bins + 1}, 0, weights.dtype());
  return slice(b, b.make<Scatter>({zeros, 0, index, weights, "sum"}), 0, 0, bins);
}

/// The last bin includes its upper edge.
inline Formula histogram(AnyBuilder b, Value x, Value edges, const OptionalValue& weight) {
  const Size bins = edges.size(0) - 1;
  x = flatten(b, x);
  const Formula bin = search_sorted(b, edges, x, true) - 1;
  const Formula is_top = equal(x, slice(b, edges, 0, bins, 1));
  const Value weights = weight ? flatten(b, *weight) : full(b, x.shape(), 1, DType::Int32);
  const Formula counts = is_top || (x >= slice(b, edges, 0, 0, 1) && x < slice(b, edges, 0, bins, 1));
  return cast(totals_by_bin(b, minimum(bin, bins - 1), counts, weights, bins), x.dtype());
}

struct HistcArgs {
  Value self;
  Int bins = 100;
  double min = 0, max = 0;
};

/// Unlike histogram, this finds the bin by scaling, which rounds differently at the edges.
inline Value spell_histc(const HistcArgs& args, const Speller& b) {
  const Value x = real(flatten(b, args.self))(b);
  const Values ends = unbind(b, even_edges(b, x, 1, args.min == args.max ? Reals{} : Reals{args.min, args.max}, 1), 0);
  const Formula bin = minimum(floor((x - ends[0]) * args.bins / (ends[1] - ends[0])), args.bins - 1);
  const Value ones = full(b, x.shape(), 1, DType::Int32);
  return as_recorded(b, totals_by_bin(b, bin, x >= ends[0] && x <= ends[1], ones, args.bins));
}

struct HistogramArgs {
  Value self;
  Operand bins = 100;
  Reals range;
  OptionalValue weight;
  bool density = false;
};

inline Values spell_histogram(const HistogramArgs& args, const Speller& b) {
  const Value edges = args.bins.is_tensor() ? args.bins.tensor()
                                            : even_edges(b, args.self, args.bins.number().integer(), args.range, 0.5);
  const Formula totals = histogram(b, args.self, edges, args.weight);
  return {(args.density ? totals / sum(totals) / differences(b, edges, 0) : totals)(b), edges};
}

template <class Deferred = void>
void add_searching(Registry& r) {
  r.add("searchsorted bucketize", &spell_searchsorted);
  r.add("isin", &spell_isin);
  r.add("repeat_interleave", &spell_repeat_interleave);
  r.add("nonzero_static", &spell_nonzero_static);
  r.add("masked_scatter", &spell_masked_scatter);
  r.add("histc", &spell_histc);
  r.add("histogram", &spell_histogram);
}

}  // namespace lowering::detail::aten

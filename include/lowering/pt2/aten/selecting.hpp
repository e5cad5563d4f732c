// Operators whose results have a size that depends on the data.
#pragma once

#include "sorting.hpp"

namespace lowering::detail::aten {

inline Value spell_nonzero(const SelfArgs& args, const Speller& b) {
  require_rank(args.self, 1, limits::rank);
  const Value offsets = nonzero_offsets(b, args.self, b.recorded().shape[0]);
  return coordinates_of(b, unsqueeze(b, offsets, 1), args.self.shape());
}

struct WhereSetArgs {
  OptionalValue self, condition;
};

struct MaskedSelectArgs {
  Value self, mask;
};

/// The export does not guard that the two shapes agree, so of two dynamic sizes either may be the one that is 1.
inline Value spell_masked_select(const MaskedSelectArgs& args, const Speller& b) {
  Shape shape = broadcast(args.self.shape(), args.mask.shape());
  const Shape ours = with_rank(args.self.shape(), shape.length()), masks = with_rank(args.mask.shape(), shape.length());
  for (Int axis = 0; axis < shape.length(); ++axis) {
    if (never_above(1, ours[axis]) && never_above(1, masks[axis]) && !shape[axis].is_fixed())
      shape[axis] = max(ours[axis], masks[axis]);
  }
  const Value offsets = nonzero_offsets(b, expand(b, args.mask, shape), b.recorded().shape[0]);
  return gather(b, flatten(b, expand(b, args.self, shape)), 0, offsets);
}

struct UniqueArgs {
  Value self;
  NoEffect sorted;  // it always is
  bool return_inverse = false, return_counts = false;
  std::optional<Int> dim;
};

/// The first slice of each run of equal ones along `axis`, the run that each slice is in, and the runs' lengths.
inline Values runs_of(const Speller& b, Value x, Int axis) {
  const Size length = x.size(axis);
  const Value previous = slice(b, pad_axis(b, x, axis, 1, 0), axis, 0, length);
  Value differs = not_equal(b, x, previous);
  if (x.rank() > 1) differs = b.make<Any>({differs, other_axes({axis}, x.rank())});
  const Value is_first = (differs || equal(arange(b, length), 0))(b);
  const Value starts = nonzero_offsets(b, is_first, b.recorded().shape[axis]);
  const Value ends = slice(b, cat(b, {starts, size_vector(b, {length})}, 0), 0, 1, starts.size(0));
  return {gather(b, x, axis, starts), sub(b, running_count(b, is_first), 1), sub(b, ends, starts)};
}

/// What was not asked for is empty.
inline Values as_asked(const Speller& b, const UniqueArgs& args, Values runs) {
  for (Int i = 1; i < b.result_count(); ++i) {
    const bool is_asked = i == 1 ? args.return_inverse : args.return_counts;
    runs[i] = is_asked ? cast(b, runs[i], DType::Int64) : b.constant(Tensor(DType::Int64, {0}));
  }
  if (args.return_inverse && !args.dim) runs[1] = reshape(b, runs[1], args.self.shape());
  return runs.first(b.result_count());
}

inline Values spell_unique_consecutive(const UniqueArgs& args, const Speller& b) {
  const Value x = args.dim ? args.self : flatten(b, args.self);
  return as_asked(b, args, runs_of(b, x, wrap_axis(args.dim.value_or(0), x.rank())));
}

inline Values spell_unique(const UniqueArgs& args, const Speller& b) {
  const Value x = flatten(b, args.self), order = sorted_positions(b, x);
  Values runs = runs_of(b, gather(b, x, 0, order), 0);
  runs[1] = gather(b, runs[1], 0, sorted_positions(b, order));
  return as_asked(b, args, runs);
}

template <class Deferred = void>
void add_selecting(Registry& r) {
  r.add("nonzero argwhere", &spell_nonzero);
  r.add("nonzero_numpy where.default", [](const WhereSetArgs& args, const Speller& b) {
    return unbind(b, spell_nonzero({with_an_axis(b, first_given({args.self, args.condition}))}, b), 1);
  });
  r.add("masked_select", &spell_masked_select);
  r.add("unique_consecutive", &spell_unique_consecutive);
  r.add("_unique _unique2", &spell_unique);
}

}  // namespace lowering::detail::aten

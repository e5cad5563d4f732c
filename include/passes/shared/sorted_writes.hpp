// Sorting the writes of a scatter makes neighbours of those that have one target.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

/// The number that leaves any other unchanged under a scatter's reduction.
inline double identity_of(const ScatterArgs& write) {
  if (write.reduce == "sum" || write.reduce == "prod") return write.reduce == "prod" ? 1 : 0;
  const DType dtype = write.self.dtype();
  if (is_float(dtype)) return write.reduce == "amax" ? -infinity : infinity;
  return write.reduce == "amax" ? lowest_of(dtype) : highest_of(dtype);
}

/// How many elements it takes to compare each write with each target.
inline Int comparisons_of(const ScatterArgs& write) {
  const Size targets = write.reduce.empty() ? write.self.size(write.dim) : element_count(write.self.shape());
  return (targets * write.index.size(0)).in_example();
}

class SortedWrites {
 public:
  using Ops = Set<OffsetOps, Gather, Pad, Slice, Cat, Where, Equal, Sub, Maximum, Minimum>;

  /// `order` has the positions of the writes, by target and then by position.
  SortedWrites(Builder<Ops> b, ScatterArgs write, Value order)
      : b_(b),
        write_(std::move(write)),
        order_(order),
        targets_(gather(b, cast(b, write_.index, DType::Int32), 0, order)) {}

  Value order() const { return order_; }
  Value targets() const { return targets_; }

  /// `numbers` at the last write to each target, and `otherwise` at the rest.
  Value at_last_writes(Value numbers, const Operand& otherwise) const {
    const Value next = slice(b_, pad_axis(b_, targets_, 0, 0, 1, -1), 0, 1, count());
    return where(b_, equal(b_, targets_, next), otherwise, numbers);
  }

  /// The result of a scatter that reduces. `ends` has, for each target, the place behind its last write, or 0.
  Value reduced(Value ends) const {
    const Value sorted = gather(b_, write_.source, write_.dim, order_);
    const Value totals = pad_axis(b_, running_totals(sorted, targets_), write_.dim, 1, 0, identity_of(write_));
    return combined(write_.self, gather(b_, totals, write_.dim, ends));
  }

 private:
  Size count() const { return targets_.size(0); }

  Value combined(Value x, Value y) const {
    if (write_.reduce == "sum") return add(b_, x, y);
    if (write_.reduce == "prod") return mul(b_, x, y);
    return write_.reduce == "amax" ? maximum(b_, x, y) : minimum(b_, x, y);
  }

  /// Each of `writes`, combined with those before it that have its target.
  Value running_totals(Value writes, Value targets) const {
    constexpr Int few = 256;
    const Size length = targets.size(0);
    if (write_.distinct) return writes;
    return length.is_fixed() && length.fixed() > few ? by_halving(writes, targets) : by_doubling(writes, targets);
  }

  /// Each write takes in the one that is 1, 2, 4 and so on places before it. That is few ops, but each is on all
  /// writes.
  Value by_doubling(Value totals, Value targets) const {
    for (Int shift = 1; !never_above(targets.size(0), shift); shift *= 2)
      totals = combined(totals, earlier(totals, targets, shift, targets));
    return totals;
  }

  /// The totals of pairs are those of the odd places. An even place then takes in the one before it.
  Value by_halving(Value writes, Value targets) const {
    const Int length = targets.size(0).fixed(), pairs = (length + 1) / 2, axis = write_.dim;
    writes = pad_axis(b_, writes, axis, 0, length % 2);
    targets = pad_axis(b_, targets, 0, 0, length % 2, -1);
    const Value even = slice(b_, writes, axis, 0, pairs, 2), even_targets = slice(b_, targets, 0, 0, pairs, 2);
    const Value odd = slice(b_, writes, axis, 1, pairs, 2), odd_targets = slice(b_, targets, 0, 1, pairs, 2);
    const Value at_odd = running_totals(combined(odd, earlier(even, even_targets, 0, odd_targets)), odd_targets);
    const Value at_even = combined(even, earlier(at_odd, odd_targets, 1, even_targets));
    const Value in_turns = merge_axes(b_, stack(b_, {at_even, at_odd}, axis + 1), axis, axis + 2);
    return slice(b_, in_turns, axis, 0, length);
  }

  /// For each place, the write that is `shift` places before it if that has the `wanted` target, or else the identity.
  Value earlier(Value writes, Value targets, Int shift, Value wanted) const {
    const Size length = targets.size(0);
    const Value offered = slice(b_, pad_axis(b_, targets, 0, shift, 0, -2), 0, 0, length);
    const Value partner =
        mul(b_, cast(b_, equal(b_, offered, wanted), DType::Int32), add(b_, arange(b_, length), 1 - shift));
    return gather(b_, pad_axis(b_, writes, write_.dim, 1, 0, identity_of(write_)), write_.dim, partner);
  }

  Builder<Ops> b_;
  ScatterArgs write_;
  Value order_, targets_;
};

/// What the passes for large scatters share.
struct LargeScatterPass {
  using matches = Set<Scatter>;

  bool leaves_overwriting = false;  ///< whether the target has the scatter that does not reduce

  void set_up(const Setup& setup) { leaves_overwriting = setup.target.accepts<Scatter>(); }

  static constexpr bool lacks_a_scatter(const TargetTable& target) {
    return !target.accepts<Scatter>() || target.shuns<ReducingScatter>();
  }

  /// Known indices are looked up in a table instead.
  bool is_beyond(const ScatterArgs& write, Int comparisons) const {
    if ((write.reduce.empty() && leaves_overwriting) || unquantized_data(write.index) != nullptr) return false;
    const Size writes = write.index.size(0), length = write.self.size(write.dim);
    constexpr Int few = 4;
    return never_above(1, element_count(write.self.shape())) && !never_above(writes, few) &&
           !never_above(length, few) && comparisons_of(write) > comparisons;
  }
};

}  // namespace lowering::detail

// DecomposeScatter costs the product of the writes and the targets. These spellings cost little more than their sum.
#pragma once

#include "../shared/sorted_writes.hpp"
#include "decompose_scatter.hpp"

namespace lowering {

/// Adds the writes up with SegmentSum. Any other scatter first leaves one write for each target.
struct LowerScatterToSegmentSum : detail::LargeScatterPass {
  using emits = Set<detail::SortedWrites::Ops, SegmentSum, AnyTopK, Cat, Expand, Greater>;
  using prefers = Set<TypesAssigned, Ran<LowerScatterToUpdateSlice>>;

  static constexpr Int most_comparisons = 1 << 15;

  static constexpr bool suits(const TargetTable& target) {
    return lacks_a_scatter(target) && target.accepts<SegmentSum>();
  }

  Rewrite operator()(Match<Scatter> match, Builder<emits> b) const {
    // Dynamic sizes may be far larger than those of the example.
    const bool grows = !match->index.size(0).is_fixed() && !match->self.size(match->dim).is_fixed();
    if (!is_beyond(*match, grows ? 0 : most_comparisons)) return decline();
    ScatterArgs write = *match;
    write.index = cast(b, write.index, DType::Int32);
    const bool has_writes = never_above(1, write.index.size(0));
    if (write.reduce == "sum" && write.self.dtype() != DType::Bool) {
      write.index = pad_axis(b, write.index, 0, 0, has_writes ? 0 : 1);  // kernels mishandle empty tensors
      write.source = pad_axis(b, write.source, write.dim, 0, has_writes ? 0 : 1);
      const Value sums = summed(b, write);
      return is_all_zero(write.self) ? sums : add(b, write.self, sums);
    }
    if (!has_writes) return decline();
    if (write.reduce.empty()) return overwritten(b, write);
    if (write.index.size(0).range().high > highest_of(DType::Int32)) return decline();
    const detail::SortedWrites sorted = sort(b, write);
    const Value ends = sorted.at_last_writes(add(b, arange(b, write.index.size(0)), 1), 0);
    return sorted.reduced(sums_along(b, ends, 0, sorted.targets(), write.self.size(write.dim)));
  }

 private:
  static bool is_all_zero(Value x) {
    while (is_any<Expand, Reshape, Permute>(x.node())) x = x.node().operand(0);
    return detail::is_number(x, 0);
  }

  static detail::SortedWrites sort(Builder<emits> b, const ScatterArgs& write) {
    return {b, write, top_k(b, sub(b, 0, write.index), write.index.size(0))[1]};
  }

  static Value overwritten(Builder<emits> b, ScatterArgs write) {
    if (!write.distinct) {
      const detail::SortedWrites sorted = sort(b, write);
      const Value picks = sorted.at_last_writes(sorted.order(), number(b, write.index.size(0), DType::Int32));
      write.source = gather(b, pad_axis(b, write.source, write.dim, 0, 1), write.dim, picks);
      write.index = sorted.targets();
    }
    const Value placed = summed(b, write);
    if (is_all_zero(write.self)) return placed;
    write.source = full(b, write.source.shape(), 1, DType::Int32);
    return where(b, greater(b, summed(b, write), 0), placed, write.self);
  }

  static Value summed(Builder<emits> b, const ScatterArgs& write) {
    const DType dtype = write.source.dtype();
    const Value wide = !is_float(dtype) && bits_of(dtype) < 32 ? cast(b, write.source, DType::Int32) : write.source;
    return cast(b, sums_along(b, wide, write.dim, write.index, write.self.size(write.dim)), dtype);
  }

  /// The axes before `axis` go into the index, which spares two transposes.
  static Value sums_along(Builder<emits> b, Value x, Int axis, Value index, const Size& length) {
    const Size outer = element_count(x.shape().first(axis)), inner = element_count(x.shape().from(axis + 1));
    if (outer != 1) {
      const Value starts = mul(b, unsqueeze(b, arange(b, outer), 1), number(b, length, DType::Int32));
      index = flatten(b, add(b, starts, index));
    }
    const Shape size{outer * length, inner};
    const Value sums = b.make<SegmentSum>({reshape(b, x, {index.size(0), inner}), index, size_vector(b, size), size});
    return reshape(b, sums, x.shape().with(axis, length));
  }
};

/// For a target with no scatter at all: each slice of the result looks for its last write by a binary search.
struct LowerScatterToSearch : detail::LargeScatterPass {
  using emits = Set<detail::SortedWrites::Ops, SearchOps, TopK, Cat>;
  using prefers = Set<TypesAssigned, Ran<LowerScatterToUpdateSlice>>;

  static constexpr Int most_comparisons = 1 << 22;  ///< an accelerator compares fast, and sorts slowly

  static constexpr bool suits(const TargetTable& target) {
    return lacks_a_scatter(target) && !target.accepts<SegmentSum>();
  }

  Rewrite operator()(Match<Scatter> write, Builder<emits> b) const {
    if (!write->index.size(0).is_fixed() || !is_beyond(*write, most_comparisons)) return decline();
    const Value keys = sub(b, 0, cast(b, write->index, DType::Int32));
    const detail::SortedWrites sorted(b, *write, b.make_all<TopK>({keys, keys.size(0).fixed()})[1]);
    const Size length = write->self.size(write->dim);
    const Value target = arange(b, length), ends = search_sorted(b, sorted.targets(), target, true);
    const Value is_written = equal(b, gather(b, pad_axis(b, sorted.targets(), 0, 1, 0, -1), 0, ends), target);
    if (!write->reduce.empty()) return sorted.reduced(where(b, is_written, ends, 0));
    const Value last = gather(b, pad_axis(b, sorted.order(), 0, 1, 0), 0, ends);
    const Value origins = where(b, is_written, add(b, last, number(b, length, DType::Int32)), target);
    return gather(b, cat(b, {write->self, write->source}, write->dim), write->dim, origins);
  }
};

}  // namespace lowering

// Scatters, which most runtimes lack, or have only for distinct indices.
#pragma once

#include "../common.hpp"

namespace lowering {

/// A write to one slice, or to neighbouring ones, is an update in place: what a KV cache needs.
struct LowerScatterToUpdateSlice {
  using matches = Set<Scatter>;
  using emits = Set<UpdateSlice, Cast, Pad, Slice>;
  using only_for = Set<UpdateSlice>;
  using establishes = Set<UpdatesInPlace>;

  Rewrite operator()(Match<Scatter> write, Builder<emits> b) const {
    const Int rank = write->self.rank();
    if (!write->reduce.empty() || rank > 4 || !is_run(write->index) || !is_float(write->self.dtype())) return decline();
    const Value start = cast(b, slice(b, write->index, 0, 0, 1), DType::Int32);
    return b.make<UpdateSlice>({write->self, write->source, pad_axis(b, start, 0, write->dim, rank - write->dim - 1)});
  }

 private:
  static bool is_run(Value index) {
    if (unquantized_data(index) == nullptr || index.size(0) == 0) return index.size(0) == 1;
    const Ints targets = detail::integers_of(unquantized_data(index)->load());
    return targets == iota(targets[0], targets[0] + targets.length());
  }
};

/// Turns the question round: each slice of the result asks which writes are aimed at it.
struct DecomposeScatter {
  using removes = Set<Scatter>;
  using emits = Set<OffsetOps, Gather, Cat, Where, Equal, Sum, Prod, Amax, Amin, Maximum, Minimum>;
  using prefers = Set<TypesAssigned, UpdatesInPlace>;

  static constexpr Int most_comparisons = 1 << 26;

  Value operator()(Match<Scatter> write, Builder<emits> b) const {
    if (write->index.size(0) == 0) return write->self;
    if (write->reduce.empty()) {
      const Value both = cat(b, {write->self, write->source}, write->dim);
      return gather(b, both, write->dim,
                    unquantized_data(write->index) != nullptr ? known_origins(*write, b) : origins(*write, b));
    }
    if (write->reduce == "sum") return add(b, write->self, arrivals<Sum>(*write, b));
    if (write->reduce == "prod") return mul(b, write->self, arrivals<Prod>(*write, b));
    return write->reduce == "amax" ? maximum(b, write->self, arrivals<Amax>(*write, b))
                                   : minimum(b, write->self, arrivals<Amin>(*write, b));
  }

 private:
  /// [target, write]: whether the write is aimed at the target.
  static Value aims(const ScatterArgs& write, const Size& elements, Builder<emits> b) {
    const Size count = elements * write.index.size(0);
    require(count.in_example() <= most_comparisons, {"this target has no scatter, and doing without takes ", count,
                                                     " comparisons; the limit is ", most_comparisons});
    const Value targets = unsqueeze(b, arange(b, write.self.size(write.dim)), 1);
    return equal(b, targets, cast(b, write.index, DType::Int32));
  }

  /// For each slice of the result, its index in cat(self, source).
  static Value origins(const ScatterArgs& write, Builder<emits> b) {
    const Size length = write.self.size(write.dim);
    const Value written = arange(b, write.index.size(0));
    const Value from_source = add(b, written, number(b, length, DType::Int32));
    const Value from_self = unsqueeze(b, arange(b, length), 1);
    return reduce<Amax>(b, where(b, aims(write, length, b), from_source, from_self), {1}, false);
  }

  static Value known_origins(const ScatterArgs& write, Builder<emits> b) {
    const Int length = write.self.size(write.dim).fixed();
    require_small_table(length);
    const Tensor index = unquantized_data(write.index)->load();
    Ints origins = iota(length);
    for (Int i = 0; i < index.count(); ++i) origins[detail::checked_index(index, i, length)] = length + i;
    return b.integers(origins);
  }

  /// For each slice of the result, the reduction of what is written to it.
  template <class Op>
  static Value arrivals(const ScatterArgs& write, Builder<emits> b) {
    const DType dtype = write.self.dtype();
    const Value aimed = aims(write, element_count(write.self.shape()), b);
    const Value mask = reshape(b, aimed, aimed.shape() + Shape::filled(write.self.rank() - write.dim - 1, 1));
    const double nothing =
        is_float(dtype) ? Op::identity : std::clamp(Op::identity, lowest_of(dtype), highest_of(dtype));
    return reduce<Op>(b, where(b, mask, unsqueeze(b, write.source, write.dim), nothing), {write.dim + 1}, false);
  }
};

}  // namespace lowering

// Scatters, which most runtimes lack, or have only for distinct indices.
#pragma once

#include "../common.hpp"

namespace lowering {

/// A write to one slice, or to neighbouring ones, is an update in place: what a KV cache needs.
struct LowerScatterToUpdateSlice {
  using matches = Set<Scatter>;
  using emits = Set<UpdateSlice, Cast, Pad, Slice>;
  using only_for = Set<UpdateSlice>;

  Rewrite operator()(Match<Scatter> write, Builder<emits> b) const {
    if (!write->reduce.empty() || write->self.rank() > 4 || !is_float(write->self.dtype())) return decline();
    if (is_run(write->index)) return update(*write, write->self, write->source, 0, b);
    if (!is_a_few_writes_to_a_cache(*write)) return decline();
    Value cache = write->self;
    for (const Int i : iota(write->index.size(0).fixed()))
      cache = update(*write, cache, slice(b, write->source, write->dim, i, 1), i, b);
    return cache;
  }

 private:
  /// Writes `part` from where index `i` points.
  static Value update(const ScatterArgs& write, Value whole, Value part, Int i, Builder<emits> b) {
    const Value start = cast(b, slice(b, write.index, 0, i, 1), DType::Int32);
    return b.make<UpdateSlice>({whole, part, pad_axis(b, start, 0, write.dim, whole.rank() - write.dim - 1)});
  }

  /// Whether there is an index, and each after the first is one more than the one before.
  static bool is_run(Value index) {
    constexpr Int farthest = 8;  // nodes
    const Size length = index.size(0);
    if (length == 1 || max(length, 1) != length) return length == 1;
    for (Int steps = 0; index && steps < farthest; ++steps, index = unshifted(index)) {
      if (is_any<Arange, DynamicArange>(index.node())) return true;
      if (unquantized_data(index) == nullptr) continue;
      const Ints targets = detail::integers_of(unquantized_data(index)->load());
      return targets == iota(targets[0], targets[0] + targets.length());
    }
    return false;
  }

  /// The indices before one number was added to them all, or before they changed their width; or null.
  static Value unshifted(Value index) {
    if (!is_any<Cast, Add>(index.node())) return {};
    const Values operands = index.node().operands();
    if (!is_integer(operands[0].dtype()) || bits_of(operands[0].dtype()) < 32) return {};
    if (operands.size() == 1) return operands[0];
    for (const auto& [run, shift] : detail::either_order(operands[0], operands[1])) {
      if (element_count(shift.shape()) == 1) return run;
    }
    return {};
  }

  /// Positions that come from outside may be any, so each gets an update of its own.
  static bool is_a_few_writes_to_a_cache(const ScatterArgs& write) {
    constexpr Int most = 16, least_room = 4;
    const Size count = write.index.size(0);
    return made_by<Input>(write.self) && !is_constant(write.index) && count.is_fixed() && count.fixed() > 0 &&
           count.fixed() <= most && write.self.size(write.dim).in_example() >= least_room * count.fixed();
  }
};

/// Turns the question round: each slice of the result asks which writes are aimed at it.
struct DecomposeScatter {
  using removes = Set<Scatter>;
  using emits = Set<OffsetOps, Gather, Cat, Pad, Slice, Where, Equal, Sum, Prod, Amax, Amin, Maximum, Minimum>;
  using prefers = Set<TypesAssigned, Ran<LowerScatterToUpdateSlice>>;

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
    const Value from_self = arange(b, length);
    const Value offers = where(b, aims(write, length, b), from_source, unsqueeze(b, from_self, 1));
    const Value latest = reduce<Amax>(b, offers, {1}, false);
    return never_above(1, write.index.size(0)) ? latest : maximum(b, latest, from_self);
  }

  static Value known_origins(const ScatterArgs& write, Builder<emits> b) {
    const Int length = write.self.size(write.dim).fixed();
    require_small_table(length);
    const Tensor index = unquantized_data(write.index)->load();
    Ints origins = iota(length);
    for (Int i = 0; i < index.count(); ++i) origins[detail::checked_index(index, i, length)] = length + i;
    return b.integers(origins);
  }

  /// [turn, target]: the writes that are aimed at each target, filled up with the number of writes.
  static Value known_arrivals(const ScatterArgs& write, Builder<emits> b) {
    const Int length = write.self.size(write.dim).fixed();
    const Tensor index = unquantized_data(write.index)->load();
    require_small_table(length);
    Ints arrived = Ints::filled(length, 0), table;
    for (Int i = 0; i < index.count(); ++i) {
      const Int target = detail::checked_index(index, i, length), place = arrived[target]++ * length + target;
      require(place < most_comparisons, {"it would need a table of more than ", most_comparisons, " elements"});
      if (place >= table.length()) table.append(Ints::filled(length, index.count()));
      table[place] = i;
    }
    return b.constant(Tensor::of_integers(table, DType::Int32).reshaped({table.length() / length, length}));
  }

  /// For each slice of the result, the reduction of what is written to it.
  template <class Op>
  static Value arrivals(const ScatterArgs& write, Builder<emits> b) {
    const DType dtype = write.self.dtype();
    const double nothing =
        is_float(dtype) ? Op::identity : std::clamp(Op::identity, lowest_of(dtype), highest_of(dtype));
    if (unquantized_data(write.index) != nullptr && write.self.size(write.dim).is_fixed()) {
      const Value padded = pad_axis(b, write.source, write.dim, 0, 1, nothing);
      return reduce<Op>(b, gather(b, padded, write.dim, known_arrivals(write, b)), {write.dim}, false);
    }
    const Value aimed = aims(write, element_count(write.self.shape()), b);
    const Value mask = reshape(b, aimed, aimed.shape() + Shape::filled(write.self.rank() - write.dim - 1, 1));
    return reduce<Op>(b, where(b, mask, unsqueeze(b, write.source, write.dim), nothing), {write.dim + 1}, false);
  }
};

/// DecomposeScatter, for a target whose own scatter can only overwrite.
struct DecomposeReducingScatter : DecomposeScatter {
  using removes = Set<ReducingScatter>;
};

}  // namespace lowering

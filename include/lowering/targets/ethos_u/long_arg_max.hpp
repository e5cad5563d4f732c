#pragma once

#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// An argmax of int8 along a last axis that is longer than Ethos-U55 can search.
struct LongArgMax : Form<ArgMax> {
  static constexpr Int limit = 127;

  static bool matches(Match<ArgMax> search) {
    return search->self.type().storage() == DType::Int8 && !InnerArgMax::matches(search) &&
           search->self.size(-1).in_example() > limit;
  }
};

/// A long argmax for a device with short ones, and with no gather and no comparison.
///
/// The axis becomes a table. One search finds the first row that has the largest element. For the column, the elements
/// get seven more bits, which fall from row to row; so the largest of all lies in that row, and a second search finds
/// it.
struct SplitLongArgMax {
  using matches = Set<LongArgMax>;
  using emits = Set<ArgMax, Amax, Requantize, Reshape, Cat, Add, Sub, Mul>;
  using needs_absent = Set<FakeQuantize>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Quantize;

  Rewrite operator()(Match<ArgMax> search, Builder<emits> b) const {
    const SharedQuantization& q = search->self.type().quantization;
    const Int length = search->self.size(-1).fixed(), rows = detail::ceil_quotient(length, LongArgMax::limit);
    if (!q || rows > LongArgMax::limit) return decline();
    const Value table = as_table(b, search->self, rows);
    const Value row = first_largest(b, b.make<Amax>({table, {3}, true}, q));
    const Value place = add(b, mul(b, row, table.size(3).fixed()), first_largest(b, ranked_columns(b, table)));
    return reshape(b, place, search.result().shape());
  }

 private:
  /// [1, lanes, rows, columns]. The lowest number fills the last row.
  static Value as_table(Builder<emits> b, Value x, Int rows) {
    const SharedQuantization& q = x.type().quantization;
    const Int length = x.size(-1).fixed(), columns = detail::ceil_quotient(length, rows);
    const Int lanes = element_count(x.shape()).fixed() / length;
    x = detail::viewed(b, x, {lanes, length});
    if (const Int missing = rows * columns - length; missing > 0) {
      const Tensor lowest = Tensor::of_scalar(lowest_of(DType::Int8), DType::Int8).expanded({lanes, missing});
      x = b.make<Cat>({{x, b.constant(lowest, q)}, 1}, q);
    }
    return detail::viewed(b, x, {1, lanes, rows, columns});
  }

  /// 0 for the columns in which that row has the largest element, and less for the others.
  static Value ranked_columns(Builder<emits> b, Value table) {
    const Quantization& q = *table.type().quantization;
    const double step = q.scales[0] / 128;
    const SharedQuantization fine = share({DType::Int16, {step}, {0}}), wide = share({DType::Int32, {step}, {0}});
    // The zero point is put back, so that each element fits int16.
    Ints bonuses = iota(table.size(2).fixed());
    for (Int& bonus : bonuses) bonus = q.zero_points[0] * 128 - bonus;
    const Tensor by_row = Tensor::of_integers(bonuses, DType::Int32).reshaped({1, 1, bonuses.length(), 1});
    const Value keys = requantize(b, b.make<Add>({requantize(b, table, wide), b.constant(by_row, wide)}, wide), fine);
    const Value columns = b.make<Amax>({keys, {2}, true}, fine);
    const Value best = requantize(b, b.make<Amax>({columns, {3}, true}, fine), wide);
    return requantize(b, b.make<Sub>({requantize(b, columns, wide), best}, wide), share({DType::Int8, {step}, {0}}));
  }

  /// Of a table with one row or one column.
  static Value first_largest(Builder<emits> b, Value x) {
    return b.make<ArgMax>({detail::viewed(b, x, {1, 1, x.size(1), x.size(2) * x.size(3)}), 3});
  }
};

LOWERING_PASSES(SplitLongArgMax)

}  // namespace lowering

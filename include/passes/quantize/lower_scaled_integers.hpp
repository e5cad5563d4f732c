// What becomes of ScaledIntegers that no layer multiplies as integers. Either way, the file keeps the integers.
#pragma once

#include <lowering/calibration/dynamic_layers.hpp>
#include <range/v3/algorithm/all_of.hpp>

namespace lowering {

namespace detail {

/// The index in int32. One that is too large for int32 saturates, and so stays out of range.
inline Value saturated_index(Builder<Set<Cast, Maximum, Minimum>> b, Value index, Int rows) {
  if (index.dtype() != DType::Int64 || is_constant(index)) return cast(b, index, DType::Int32);
  return cast(b, minimum(b, maximum(b, index, -1), rows), DType::Int32);
}

/// The indices of the runs that make up these rows, of which each has `count`.
inline Value runs_of_rows(Builder<Set<Reshape, Add, Mul>> b, Value rows, Int count) {
  if (count == 1) return rows;
  return flatten(b, add(b, mul(b, unsqueeze(b, rows, 1), count), b.integers(iota(count))));
}

}  // namespace detail

/// A gather widens only the rows that it picks. That is exact.
struct LookUpScaledRows {
  using matches = Set<Gather>;
  using emits = Set<Maximum, Minimum, LookUpRows, Reshape, Cast, Add, Mul>;
  using only_for = Set<LookUpRows>;
  static constexpr bool handles_quantized_types = true;
  using prefers = Ran<QuantizeDynamically>;

  Rewrite operator()(Match<Gather> picks, Builder<emits> b) const {
    const std::optional<ScaledIntegersArgs> table = picks->dim == 0 ? table_of(b, picks->self) : std::nullopt;
    if (!table || picks.result().type().quantization) return decline();
    const Value integers = table->integers, scales = table->scales;
    const Int runs = scales.size(0).fixed(), length = detail::run_length(integers, scales);
    const bool is_int4 = integers.dtype() == DType::Int4;
    Int rows = integers.size(0).fixed();
    if (runs % rows != 0 || (is_int4 && length % 2 != 0)) return decline();

    Value index = flatten(b, detail::saturated_index(b, picks->index, rows));
    if (runs == rows || !is_int4 || scales.dtype() != DType::Float16) {  // each run is looked up as a row
      if (!detail::are_positive(scales)) return decline();
      index = detail::runs_of_rows(b, index, runs / rows);
      rows = runs;
    }
    const Ints shape{rows, runs / rows * length};
    const Value matrix =
        fixed(integers.shape()) == shape ? integers : b.constant(unquantized_data(integers)->reshaped(shape));
    return reshape(b, b.make<LookUpRows>({matrix, scales, index}), picks.result().shape());
  }

 private:
  /// A table as torchao has it, or as PT2E does. One with a single scale can be gathered on its integers.
  static std::optional<ScaledIntegersArgs> table_of(Builder<emits> b, Value x) {
    if (const ScaledIntegersArgs* table = detail::symmetric_weight(x)) return *table;
    if (!detail::is_symmetric_constant(x) || x.type().quantization->per_tensor()) return std::nullopt;
    return detail::taken_apart(b, x);
  }
};

/// The runtime widens the whole weight, and computes in float.
struct DecomposeScaledIntegers {
  using removes = Set<ScaledIntegers>;
  using emits = Set<Reshape, Sub, Mul>;
  using prefers = Set<Gone<Linear>, Optimized, Ran<QuantizeDynamically, LookUpScaledRows, LimitRank>>;

  Rewrite operator()(Match<ScaledIntegers> weight, Builder<emits> b) const {
    if (!ranges::all_of(weight.node().operands(), &is_constant)) return decline({"its operands are not constants"});
    const LazyTensor &integers = *unquantized_data(weight->integers), &scales = *unquantized_data(weight->scales);
    if (!weight->zero_points && detail::is_by_channel(*weight))
      return b.constant(integers, share({integers.dtype(), scales.load().reals(), Ints::filled(scales.count(), 0), 0}));

    // A format's own scales come with a zero point each, and are held in memory. Those of blocks are too many.
    const Ints column{scales.count(), 1};
    Value steps = as_reals(integers.reshaped({scales.count(), integers.count() / scales.count()}), b);
    if (weight->zero_points)
      steps = sub(b, steps, as_reals(unquantized_data(*weight->zero_points)->reshaped(column), b));
    return reshape(b, mul(b, steps, b.constant(scales.reshaped(column).cast(DType::Float32))), weight.result().shape());
  }

 private:
  static Value as_reals(const LazyTensor& integers, Builder<emits> b) {
    return b.constant(integers, share({integers.dtype(), {1}, {0}}));
  }
};

}  // namespace lowering

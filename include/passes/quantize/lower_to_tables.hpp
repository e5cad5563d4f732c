// A quantized function of one element becomes a table, filled by its evaluator.
#pragma once

#include "../shared/scales.hpp"

namespace lowering {

namespace detail {

inline Value tabulated(Builder<Table> b, Value x, const SharedQuantization& result,
                       Callback<Tensor(const Tensor&)> function) {
  const Quantization& q = *x.type().quantization;
  const bool wide = q.storage == DType::Int16;
  Ints stored = iota(wide ? 513 : 256);
  for (Int& each : stored) each = each * (wide ? Table::spacing : 1) + truncate(lowest_of(q.storage));
  const Tensor values = function(dequantized(Tensor::of_integers(stored), q, DType::Float64));
  Tensor entries = quantized(values, *result, range_of(result->storage));
  for (Int i = entries.count() - 2; i >= 0; --i) {  // the slope between neighbours must fit in int16
    entries.set_integer(i,
                        std::clamp(entries.integer(i), entries.integer(i + 1) - 32767, entries.integer(i + 1) + 32767));
  }
  return b.make<Table>({x, entries, result});
}

inline Value tabulated(Builder<Table> b, const Node& function) {
  return tabulated(b, function.operand(0), function.result().type().quantization, [&](const Tensor& points) {
    return evaluate_as(function, points.type(), [&](Value) -> const Tensor& { return points; });
  });
}

}  // namespace detail

/// Makes such tables, for a target that has the op Table and whose other ops rescale by themselves.
struct LowerToTables {
  using matches = TableOps;
  using emits = Set<Table, Requantize>;
  using needs_absent = Set<FakeQuantize>;
  static constexpr bool handles_quantized_types = true;

  static constexpr bool suits(const TargetTable& target) {
    return target.accepts<Table>() && !target.requantization.is_separate;
  }

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const SharedQuantization& result = node.result().type().quantization;
    if (!result || !node.operand(0).type().quantization) return decline();
    return requantize(b, detail::tabulated(b, node), result);
  }
};

}  // namespace lowering

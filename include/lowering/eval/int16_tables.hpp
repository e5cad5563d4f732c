// An int16 root or logarithm, as kernels compute it: from a table, with straight lines between its entries.
//
// Near zero those lines are far from the function, so an exact result would promise an accuracy that no file has.
#pragma once

#include "../../ops/integer.hpp"
#include "../../ops/unary.hpp"

namespace lowering::detail {

inline bool is_steep_at_zero(const Node& node) { return is_any<Log, Sqrt, Rsqrt, Reciprocal>(node); }

inline bool is_steep_and_on_int16(const Node& node) {
  if (node.types().empty() || !node.types()[0].quantization || !is_steep_at_zero(node)) return false;
  const SharedQuantization& q = node.operand(0).type().quantization;
  return q && q->storage == DType::Int16;
}

inline Tensor looked_up_in_int16_table(const Node& function, const Tensor& x) {
  const Quantization& q = *function.operand(0).type().quantization;
  const Int lowest = truncate(lowest_of(DType::Int16));
  Ints stored_points = iota(513);
  for (Int& each : stored_points) each = lowest + each * Table::spacing;
  const Tensor points = dequantized(Tensor::of_integers(stored_points), q);
  const auto operand = [&](Value) -> const Tensor& { return points; };
  const Tensor exact = function.op().evaluate(function.erased_args(), Evaluation({points.type()}, {}, operand, {}))[0];
  const Tensor entries = snapped(exact, *function.result().type().quantization);

  const Tensor stored = quantized(x, q, range_of(DType::Int16));
  Tensor result = x;
  for (Int i = 0; i < result.count(); ++i) {
    const Int position = stored.integer(i) - lowest, entry = position / Table::spacing;
    const double share = static_cast<double>(position % Table::spacing) / Table::spacing;
    result.set_real(i, std::lerp(entries.real(entry), entries.real(entry + 1), share));
  }
  return result;
}

}  // namespace lowering::detail

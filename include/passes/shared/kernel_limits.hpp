// The scales at which an integer kernel overflows, aborts or loses its result. Such an op stays in float.
#pragma once

#include <lowering/eval/interpreter.hpp>
#include <range/v3/algorithm/max_element.hpp>

#include "scales.hpp"

namespace lowering::detail {

/// The largest magnitude that a quantized value can have.
inline double reach_of(Value x) {
  const Quantization& q = *x.type().quantization;
  if (!q.per_tensor()) return *ranges::max_element(q.scales) * -lowest_of(q.storage);
  return std::max(-range_of(q).low, range_of(q).high);
}

inline double largest_scale_of(Value x) {
  const Reals& scales = x.type().quantization->scales;
  return *ranges::max_element(scales);
}

/// By how much a kernel multiplies the integer that it has computed, to bring it to the scale of the result.
inline double rescaling_of(const Node& node) {
  double scale = largest_scale_of(node.operand(0));
  if (is_any<Add, ClampedAdd, Sub>(node)) scale = std::max(scale, largest_scale_of(node.operand(1)));
  if (node.is<Mul>() || multiplies_matrices(node)) scale *= largest_scale_of(node.operand(1));
  return scale / scale_of(node.result());
}

/// What the result can come to before it saturates. A dynamic count is taken at its largest.
inline double unsaturated_reach_of(const Node& node) {
  const Value x = node.operand(0);
  const auto most = [](const Size& count) { return std::min(count.range().high, 0x1p31); };
  if (node.is<MeanDim>() && x.type().storage() == DType::Int16) return 2 * reach_of(x);  // it divides as it rescales
  if (const auto* reduction = node.args_if<ReduceArgs>())
    return reach_of(x) * most(element_count(x.shape().picked(reduction->dim)));
  if (is_any<Add, ClampedAdd, Sub>(node)) return reach_of(x) + reach_of(node.operand(1));
  if (node.is<Mul>()) return reach_of(x) * reach_of(node.operand(1));
  if (!multiplies_matrices(node)) return reach_of(x);
  const Value y = node.operand(1);
  const Size terms = node.is<MatMul>() ? x.size(Match<MatMul>(node)->transpose_self ? -2 : -1)
                                       : floor_div(element_count(y.shape()), y.size(*weight_channel_axis(node)));
  return reach_of(x) * reach_of(y) * most(terms) +
         (node.operand_count() > 2 ? range_of(load_constant(node.operand(2).node())).high : 0);
}

/// A table for int16 has every 128th input, and lines between them. All inputs are tried, to see whether that is
/// often worse than int8 would be, or anywhere far worse.
inline bool bends_too_fast_for_a_table(const Node& node) {
  constexpr Int inputs = 1 << 16;
  const Quantization& result = *node.result().type().quantization;
  const Tensor points =
      dequantized(Tensor::of_integers(iota(-inputs / 2, inputs / 2 + 1)), *node.operand(0).type().quantization);
  const Tensor wanted =
      snapped(evaluate_as(node, points.type(), [&](Value) -> const Tensor& { return points; }), result);
  Int misses = 0;
  for (Int i = 0; i < inputs; ++i) {
    const Int entry = i - i % Table::spacing;
    const double share = static_cast<double>(i - entry) / Table::spacing;
    const double line = std::lerp(wanted.real(entry), wanted.real(entry + Table::spacing), share);
    const double steps_off = std::abs(line - wanted.real(i)) / result.scales[0];
    if (steps_off > 1024) return true;
    if (steps_off > 256) ++misses;
  }
  return misses > inputs / 32;
}

/// What holds of every format's kernels. Empty if nothing speaks against running the node on integers.
inline std::string objection_to_scales(const Node& node) {
  for (const Value value : node.operands() + node.results()) {
    const SharedQuantization& q = value.type().quantization;
    if (q && q->storage == DType::Int16 && !all_are(q->zero_points, 0)) return "no int16 kernel takes a zero point";
  }
  if (!node.result().type().quantization || !node.operand(0).type().quantization) return {};
  const bool is_wide = node.result().type().storage() == DType::Int16;
  if (is_wide && is_any<Floor, Ceil, Round>(node)) return "an int16 table would smooth its steps";
  if (is_wide && is_any<Sin, Cos, Tanh, Sigmoid, Erf, Exp, Gelu, HardSwish>(node) && bends_too_fast_for_a_table(node))
    return "an int16 table is too coarse for it";
  // Differences are brought to steps of 10 / 65535 in 32 bits, which overflows from this scale on.
  if (is_wide && node.is<Softmax>() && scale_of(node.operand(0)) >= 5)
    return "the kernel overflows on so large a scale";
  if (!is_any<Add, ClampedAdd, Sub, Mul, Sum, MeanDim>(node) && !multiplies_matrices(node)) return {};
  const double rescaling = rescaling_of(node);
  const bool loses_terms = is_any<Add, ClampedAdd, Sub>(node) && rescaling > (is_wide ? 0x1p13 : 0x1p18);
  const bool may_overflow = rescaling > 1 && unsaturated_reach_of(node) / scale_of(node.result()) >= 0x1p29;
  return loses_terms || may_overflow ? "the scales of its inputs and its result are too far apart" : "";
}

}  // namespace lowering::detail

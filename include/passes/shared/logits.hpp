// How low the logits of a softmax may be, as far as the graph tells. The results of layers are taken to be finite.
#pragma once

#include "masks.hpp"

namespace lowering::detail {

/// At most half of the lowest float16.
inline constexpr double huge_mask = -0x1p15;

struct Depths {
  bool huge = false;      ///< a finite constant of huge_mask or below reaches them
  bool infinite = false;  ///< minus infinity does, as a constant or as a sum of two huge ones
  bool unknown = false;   ///< so does an input, a logarithm or a quotient, which may be anything

  bool may_be_infinite() const { return infinite || unknown; }
  bool is_moderate() const { return !huge && !may_be_infinite(); }
  Depths operator|(const Depths& other) const {
    return {huge || other.huge, infinite || other.infinite, unknown || other.unknown};
  }
};

/// What matters of a value on the way to the logits.
struct LogitView {
  bool only_first = false;   ///< only the first element of each row
  bool either_sign = false;  ///< it may be negated later
  Int depth = 0;
};

inline Tensor first_of_each_row(const LazyTensor& data) {
  const Int rank = data.shape().length();
  if (rank == 0 || data.count() == 0) return data.load();
  return data.sliced(Ints::filled(rank, 0), data.shape().with(rank - 1, 1), Ints::filled(rank, 1)).load();
}

inline Depths depths_of_constant(const LazyTensor& data, const LogitView& view) {
  const Tensor values = data.is_splat() ? data.load_first(1) : view.only_first ? first_of_each_row(data) : data.load();
  Depths depths;
  for (Int i = 0; i < values.count(); ++i) {
    const double value = view.either_sign ? -std::abs(values.real(i)) : values.real(i);
    if (value <= huge_mask) (std::isinf(value) ? depths.infinite : depths.huge) = true;
  }
  return depths;
}

/// The only choice of a Where that the first elements of its rows take. Null if that is not known.
inline Value first_choice(Match<Where> choice) {
  const LazyTensor* condition = unquantized_data(choice->condition);
  const std::optional<double> holds =
      condition != nullptr && condition->count() > 0 ? common_number(first_of_each_row(*condition)) : std::nullopt;
  return holds ? choice.node().operand(*holds != 0 ? 1 : 2) : Value();
}

/// Whether the node lifts each row to a floor, which is finite unless the whole row is not.
inline bool has_floor(const Node& node) {
  if (node.is<Clamp>()) return Match<Clamp>(node)->bounds.low > -infinity;
  if (!node.is<Maximum>()) return false;
  const Value floor = node.operand(1);
  return is_constant(floor) ? constant_number(floor) > -infinity : floor.rank() == 0 || floor.size(-1) == 1;
}

inline bool reshapes_whole_rows(const Node& node) {
  if (!node.is<Reshape>()) return false;
  const Value from = node.operand(0), to = node.result();
  return from.rank() > 0 && to.rank() > 0 && from.size(-1) == to.size(-1);
}

inline Depths depths_of(Value x, LogitView view = {}) {
  constexpr Int farthest = 10;
  const Node& node = x.node();
  if (!is_float(x.dtype()) || x.type().quantization) return {};
  if (const LazyTensor* data = unquantized_data(x)) return depths_of_constant(*data, view);
  if (is_any<Linear, MatMul, ConvolutionOps, NhwcConvolutions, NhwcTransposeConv2d, IntegerWeightOps, NormalizationOps,
             Softmax, Sigmoid, Tanh, Sin, Cos, Requantize, WidenWeights>(node))
    return {};
  if (!view.either_sign && (is_any<Abs, Exp, Sqrt>(node) || has_floor(node))) return {};
  const bool divides = is_any<Reciprocal, Rsqrt>(node) || (node.is<Div>() && !is_constant(node.operand(1)));
  if (node.is_leaf() || node.is<Log>() || divides || !node.subgraphs().empty() || ++view.depth > farthest)
    return {.unknown = true};
  if (const Value choice = view.only_first && node.is<Where>() ? first_choice(Match<Where>(node)) : Value())
    return depths_of(choice, view);

  const bool keeps_rows = reshapes_whole_rows(node) || node.is<Expand>() || node.op().layout == Layout::Pointwise;
  view.only_first = view.only_first && keeps_rows;
  view.either_sign = view.either_sign || is_any<Neg, Sub, Mul, Div, Pow, LeakyRelu>(node);
  Depths all =
      node.is<Pad>() ? depths_of_constant(Tensor::of_scalar(Match<Pad>(node)->value, x.dtype()), view) : Depths{};
  for (const Value operand : node.operands()) {
    const Depths own = depths_of(operand, view);
    all.infinite = all.infinite || (node.is<Add>() && all.huge && own.huge);
    all = all | own;
  }
  return all;
}

/// What is added to scores that are moderate themselves. Null if the logits are no such sum.
inline Value added_mask(Value logits) {
  if (!made_by<Add>(logits) || logits.rank() == 0) return {};
  for (const auto& [scores, mask] : either_order(logits.node().operand(0), logits.node().operand(1))) {
    if (mask.rank() > 0 && depths_of(scores).is_moderate()) return mask;
  }
  return {};
}

/// Which operand of a Where fills moderate scores with minus infinity. Unset if the logits are no such thing.
inline std::optional<Int> infinite_filler(Value logits) {
  const Node& node = logits.node();
  if (!node.is<Where>() || node.operand(0).rank() == 0) return std::nullopt;
  for (const Int filled : {1, 2}) {
    if (is_number(node.operand(filled), -infinity) && depths_of(node.operand(3 - filled)).is_moderate()) return filled;
  }
  return std::nullopt;
}

}  // namespace lowering::detail

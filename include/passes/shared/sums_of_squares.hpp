// Recognises what lies under the root of a norm, a deviation, a distance or a magnitude.
#pragma once

#include "half_pass.hpp"

namespace lowering::detail {

/// max(gain * mean(a² + b² + ...) + eps, floor), in any shape that keeps the order of its elements.
struct SumOfSquares {
  Values terms;
  Ints axes = {};  ///< of the mean
  Int count = 1;   ///< of the elements along those axes
  double gain = 1, eps = 0, floor = 0;

  bool is_bare() const { return axes.empty() && gain == 1 && eps == 0 && floor == 0; }
};

/// x, if `power` is x to that exponent. Otherwise null.
inline Value base_of(Value power, double exponent) {
  const Node& node = power.node();
  const bool is_named = (exponent == 2 && node.is<Mul>() && node.operand(0) == node.operand(1)) ||
                        (exponent == 0.5 && node.is<Sqrt>()) || (exponent == -0.5 && node.is<Rsqrt>()) ||
                        (exponent == -1 && node.is<Reciprocal>());
  const bool is_spelled = node.is<PowScalar>() && Match<PowScalar>(node)->exponent.is(exponent);
  const bool is_plain = power.dtype() == DType::Float32 && !power.type().quantization;
  return (is_named || is_spelled) && is_plain && node.operand(0).dtype() == power.dtype() ? node.operand(0) : Value();
}

/// A tensor, and a positive number that an op joins it with.
struct WithNumber {
  Value x;
  double number;
};

/// The operands of a commutative `Op`, if one is a positive number.
template <class Op>
std::optional<WithNumber> with_positive_number(Value result) {
  if (!result.node().is<Op>()) return std::nullopt;
  for (const auto& [x, constant] : either_order(result.node().operand(0), result.node().operand(1))) {
    const double number = single_number(constant).value_or(0);
    if (number > 0 && std::isfinite(number)) return WithNumber{x, number};
  }
  return std::nullopt;
}

/// The operands of max(x, number), which a clamp spells too.
inline std::optional<WithNumber> with_floor(Value result) {
  const auto clamped = made_by<Clamp>(result);
  if (!clamped) return with_positive_number<Maximum>(result);
  const auto [low, high] = (*clamped)->bounds;
  return low > 0 && high == infinity ? std::optional(WithNumber{(*clamped)->self, low}) : std::nullopt;
}

inline std::optional<SumOfSquares> sum_of_squares(Value value, Int depth = 0);

inline std::optional<SumOfSquares> reduced_squares(const Node& reduction, Int depth) {
  const auto& args = reduction.args<ReduceArgs>();
  std::optional<SumOfSquares> sum = sum_of_squares(args.self, depth + 1);
  const Size count = element_count(args.self.shape().picked(args.dim));
  if (!sum || !sum->is_bare() || !count.is_fixed() || count == 0) return std::nullopt;
  const double gain = reduction.is<Sum>() ? static_cast<double>(count.fixed()) : 1;
  return SumOfSquares{sum->terms, args.dim, count.fixed(), gain};
}

inline std::optional<SumOfSquares> sum_of_squares(Value value, Int depth) {
  constexpr Int farthest = 6;
  if (const Value x = base_of(value, 2)) return SumOfSquares{{x}};
  const Node& node = value.node();
  if (depth == farthest || node.is_leaf() || value.type().quantization) return std::nullopt;
  if (is_any<Sum, MeanDim>(node)) return reduced_squares(node, depth);
  const auto inner = [&](Value x) { return sum_of_squares(x, depth + 1); };
  if (node.is<Reshape>()) {
    const std::optional<SumOfSquares> sum = inner(node.operand(0));
    return sum && !sum->axes.empty() ? sum : std::nullopt;
  }
  if (const auto product = with_positive_number<Mul>(value)) {
    std::optional<SumOfSquares> sum = inner(product->x);
    if (!sum) return std::nullopt;
    for (double* each : {&sum->gain, &sum->eps, &sum->floor}) *each *= product->number;
    return sum;
  }
  if (const auto raised = with_floor(value)) {
    std::optional<SumOfSquares> sum = inner(raised->x);
    if (sum) sum->floor = std::max(sum->floor, raised->number);
    return sum;
  }
  if (const auto offset = with_positive_number<Add>(value)) {
    std::optional<SumOfSquares> sum = inner(offset->x);
    if (!sum) return std::nullopt;
    sum->eps += offset->number;
    sum->floor += offset->number;
    return sum;
  }
  std::optional<SumOfSquares> sum = node.is<Add>() ? inner(node.operand(0)) : std::nullopt;
  const std::optional<SumOfSquares> other = sum ? inner(node.operand(1)) : std::nullopt;
  if (!sum || !other || !other->is_bare() || !sum->is_bare()) return std::nullopt;
  sum->terms.append(other->terms);
  return sum;
}

/// Whether all that reads it, directly or through sums and factors, is a root.
inline bool feeds_only_roots(const Node& node, Int depth = 0) {
  constexpr Int farthest = 6;
  const Nodes users = node.users();
  if (depth == farthest || users.empty() || users.length() != node.result().use_count()) return false;
  return std::all_of(users.begin(), users.end(), [&](const Node* user) {
    const Value result = user->result();
    if (base_of(result, 0.5) || base_of(result, -0.5)) return sum_of_squares(user->operand(0)).has_value();
    return is_any<Sum, MeanDim, Reshape, Add, Mul, Maximum, Clamp>(*user) && feeds_only_roots(*user, depth + 1);
  });
}

}  // namespace lowering::detail

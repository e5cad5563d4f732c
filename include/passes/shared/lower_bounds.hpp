// Proves that a float is positive, or at least not negative, from the ops that make it.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline constexpr Int proof_depth = 12;

inline bool are_the_same(Value a, Value b) {
  if (a == b) return true;
  return a.shape() == b.shape() && made_by<Reshape>(a) && made_by<Reshape>(b) &&
         are_the_same(a.node().operand(0), b.node().operand(0));
}

/// The least that a float can be, if that is 0 or more by construction. Otherwise it is negative.
inline double least_of(Value x, Int depth = proof_depth) {
  const Node& node = x.node();
  if (depth == 0 || node.is<Constant>()) return constant_number(x).value_or(-1);
  if (is_any<Abs, Exp, Sqrt, Sigmoid, Softmax>(node) ||
      (node.is<Mul>() && are_the_same(node.operand(0), node.operand(1))))
    return 0;
  if (node.is<Clamp>()) return Match<Clamp>(node)->bounds.low;
  if (is_any<Reshape, Permute, Slice, Expand>(node)) return least_of(node.operand(0), depth - 1);
  if (is_any<Sum, MeanDim>(node)) return std::min(least_of(node.operand(0), depth - 1), 0.0);
  if (!is_any<Add, Mul, Div>(node)) return -1;
  const double left = least_of(node.operand(0), depth - 1), right = least_of(node.operand(1), depth - 1);
  const bool neither_is_negative = left >= 0 && right >= 0;
  if (!neither_is_negative) return -1;
  return node.is<Add>() ? left + right : 0;
}

}  // namespace detail

/// An Rsqrt whose operand is not proved to be positive. An epsilon proves that only of what is not negative.
struct RsqrtOfPossibleZero : Form<Rsqrt> {
  static bool matches(Match<Rsqrt> root) { return !(detail::least_of(root->self) >= 0x1p-126); }
};

}  // namespace lowering

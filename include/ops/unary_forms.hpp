// Forms of the functions of one element.
#pragma once

#include "normalization.hpp"
#include "reduction.hpp"

namespace lowering {

namespace detail {

inline bool is_relu(Range bounds) { return bounds.low == 0 && (bounds.high == infinity || bounds.high == 6); }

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

/// A hard-swish that is not quantized.
struct FloatHardSwish : Form<HardSwish> {
  static bool matches(Match<HardSwish> function) { return !function->self.type().quantization; }
};

/// A clamp that is neither ReLU nor ReLU6.
struct GeneralClamp : Form<Clamp> {
  static bool matches(Match<Clamp> clamped) { return !detail::is_relu(clamped->bounds); }
};

/// An rsqrt with no epsilon to keep its operand from 0, where LiteRT's default kernel gives NaN instead of infinity.
struct UnguardedRsqrt : Form<Rsqrt> {
  static bool matches(Match<Rsqrt> root) {
    if (root->self.type().quantization) return false;
    Value radicand = root->self;
    while (made_by<Reshape>(radicand)) radicand = radicand.node().operand(0);
    const auto sum = made_by<Add>(radicand);
    return !sum || !(constant_number((*sum)->other) > 0 || constant_number((*sum)->self) > 0);
  }
};

/// LiteRT's default kernel gives NaN for 0, where PyTorch has infinity. An epsilon helps only on what is not negative.
struct RsqrtOfPossibleZero : Form<Rsqrt> {
  static bool matches(Match<Rsqrt> root) { return !(detail::least_of(root->self) >= 0x1p-126); }
};

/// A root, on a target that gets it from an estimate of its reciprocal.
struct InexactRoot : Form<Sqrt> {
  static bool matches(Match<Sqrt> /*root*/) { return true; }
};

/// A cast from a float to an integer or a bool, or from a bool to a float.
struct IndirectCast : Form<Cast> {
  static bool matches(Match<Cast> conversion) {
    const DType from = conversion->self.dtype(), to = conversion->dtype;
    return is_float(from) ? !is_float(to) : from == DType::Bool && is_float(to);
  }
};

}  // namespace lowering

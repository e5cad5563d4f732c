// Keeps zero and NaN away from the kernels that treat them otherwise than PyTorch, unless they provably cannot occur.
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

inline bool flags_nan_in(Value flags, Value x) {
  if (!made_by<Cast>(flags)) return false;
  const auto test = made_by<NotEqual>(flags.node().operand(0));
  return test && (*test)->self == x && (*test)->other == x;
}

inline bool is_never_nan(Value x) {
  while (is_any<Reshape, Permute, Slice, Gather, Neg>(x.node())) x = x.node().operand(0);
  if (!is_any<Cast, Requantize>(x.node())) return false;
  const Type& from = x.node().operand(0).type();
  return !is_float(from.dtype) || from.quantization;
}

}  // namespace detail

/// LiteRT's default kernel gives NaN for 0, where PyTorch has infinity. An epsilon helps only on what is not negative.
struct RsqrtOfPossibleZero : Form<Rsqrt> {
  static bool matches(Match<Rsqrt> root) { return !(detail::least_of(root->self) >= 0x1p-126); }
};

struct DivideByRoot {
  using matches = Set<RsqrtOfPossibleZero>;
  using emits = Set<Sqrt, Div>;
  using only_for = matches;

  Value operator()(Match<Rsqrt> root, Builder<emits> b) const { return div(b, 1, b.make<Sqrt>({root->self})); }
};

/// PyTorch finds the first NaN. The kernels of LiteRT and onert pass over it.
struct ArgMaxOfPossibleNan : Form<ArgMax> {
  static bool matches(Match<ArgMax> search) {
    if (!is_float(search->self.dtype()) || detail::is_never_nan(search->self)) return false;
    const auto guarded = made_by<Where>(search->self);
    return !guarded || !detail::flags_nan_in((*guarded)->self, (*guarded)->other);
  }
};

/// A lane with a NaN is searched for its flags instead. To put infinity in its place would confuse the two.
struct FindNanInArgMax {
  using matches = Set<ArgMaxOfPossibleNan>;
  using emits = Set<ArgMax, NotEqual, Cast, Amax, Greater, Where>;
  using only_for = matches;

  Value operator()(Match<ArgMax> search, Builder<emits> b) const {
    const Value x = search->self, flags = cast(b, not_equal(b, x, x), x.dtype());
    const Value has_nan = greater(b, reduce<Amax>(b, flags, {search->dim}), 0);
    return b.make<ArgMax>({where(b, has_nan, flags, x), search->dim});
  }
};

}  // namespace lowering

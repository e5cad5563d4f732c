// Forms of the ops that work along axes.
#pragma once

#include "all.hpp"

namespace lowering {

namespace detail {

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

/// A reduction that drops the axes it reduces.
struct DroppedAxes : Form<AnyOp> {
  static bool matches(const Node& node) {
    const auto* args = node.args_if<ReduceArgs>();
    return args != nullptr && !args->keepdim;
  }
};

/// A reduction over more than one axis.
struct SeveralReducedAxes : Form<AnyOp> {
  static bool matches(const Node& node) {
    const auto* args = node.args_if<ReduceArgs>();
    return args != nullptr && args->dim.size() != 1;
  }
};

/// A product of integers.
struct IntegerProd : Form<Prod> {
  static bool matches(Match<Prod> product) { return !is_float(product->self.dtype()); }
};

/// An argmax of integers.
struct IntegerArgMax : Form<ArgMax> {
  static bool matches(Match<ArgMax> search) { return !is_float(search->self.dtype()); }
};

/// PyTorch finds the first NaN. The kernels of LiteRT and onert pass over it.
struct ArgMaxOfPossibleNan : Form<ArgMax> {
  static bool matches(Match<ArgMax> search) {
    if (!is_float(search->self.dtype()) || detail::is_never_nan(search->self)) return false;
    const auto guarded = made_by<Where>(search->self);
    return !guarded || !detail::flags_nan_in((*guarded)->self, (*guarded)->other);
  }
};

/// A softmax along any axis but the last.
struct InnerSoftmax : Form<Softmax> {
  static bool matches(Match<Softmax> softmax) { return softmax->dim != softmax->self.rank() - 1; }
};

}  // namespace lowering

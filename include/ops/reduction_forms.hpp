// Forms of the ops that work along axes.
#pragma once

#include "all.hpp"

namespace lowering {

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

/// A softmax along any axis but the last.
struct InnerSoftmax : Form<Softmax> {
  static bool matches(Match<Softmax> softmax) { return softmax->dim != softmax->self.rank() - 1; }
};

/// An argmax along any axis but the last.
struct InnerArgMax : Form<ArgMax> {
  static bool matches(Match<ArgMax> search) { return search->dim != search->self.rank() - 1; }
};

/// A cumulative sum of integers.
struct IntegerCumSum : Form<CumSum> {
  static bool matches(Match<CumSum> scan) { return !is_float(scan->self.dtype()); }
};

}  // namespace lowering

#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "../common.hpp"

namespace lowering {

/// softmax(x)  becomes  e / sum(e), with e = exp(x - max(x)).
struct DecomposeSoftmax {
  using removes = Set<Softmax>;
  using emits = Set<Amax, Sub, Exp, Sum, Div>;
  using needs = Set<WideStatistics>;
  using prefers = TypesAssigned;

  Value operator()(Match<Softmax> softmax, Builder<emits> b) const {
    const Value powers = b.make<Exp>({sub(b, softmax->self, reduce<Amax>(b, softmax->self, {softmax->dim}))});
    return div(b, powers, reduce<Sum>(b, powers, {softmax->dim}));
  }
};

/// For targets whose softmax runs along the last axis only. Spelling it out is cheaper than two transposes.
struct DecomposeInnerSoftmax : DecomposeSoftmax {
  using removes = Set<InnerSoftmax>;
  using prefers = Ran<TransposeQuantizedSoftmax>;
};

/// Transposes the axis of a quantized softmax to the end. Integers have no division to spell it out with.
struct TransposeQuantizedSoftmax {
  using matches = Set<InnerSoftmax>;
  using emits = Set<Softmax, Permute>;
  using only_for = Set<Softmax>;

  bool will_be_calibrated = false;

  void set_up(const Setup& setup) { will_be_calibrated = setup.calibrates(); }

  Rewrite operator()(Match<Softmax> softmax, Builder<emits> b) const {
    const Nodes users = softmax.node().users();
    const bool is_marked = ranges::any_of(users, [](const Node* user) { return user->is<FakeQuantize>(); });
    if (!will_be_calibrated && !is_marked) return decline();
    return move_axis(b, b.make<Softmax>({move_axis(b, softmax->self, softmax->dim, -1), -1}), -1, softmax->dim);
  }
};

}  // namespace lowering

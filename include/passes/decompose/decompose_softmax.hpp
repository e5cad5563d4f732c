// softmax(x)  becomes  e / sum(e), with e = exp(x - max(x)).
#pragma once

#include "../common.hpp"

namespace lowering {

struct DecomposeSoftmax {
  using removes = Set<Softmax>;
  using emits = Set<Amax, Sub, Exp, Sum, Div>;

  Value operator()(Match<Softmax> softmax, Builder<emits> b) const {
    const Value powers = b.make<Exp>({sub(b, softmax->self, reduce<Amax>(b, softmax->self, {softmax->dim}))});
    return div(b, powers, reduce<Sum>(b, powers, {softmax->dim}));
  }
};

struct InnerSoftmax : Form<Softmax> {
  static bool matches(Match<Softmax> softmax) { return softmax->dim != softmax->self.rank() - 1; }
};

/// For targets whose softmax runs along the last axis only. Spelling it out is cheaper than two transposes.
struct DecomposeInnerSoftmax : DecomposeSoftmax {
  using removes = Set<InnerSoftmax>;
};

}  // namespace lowering

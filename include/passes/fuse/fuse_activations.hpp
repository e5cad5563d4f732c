// ReLU and ReLU6 become part of the convolution, linear layer, pool or addition before them.
#pragma once

#include "lookback.hpp"

namespace lowering {

struct FuseActivations {
  using matches = Set<Clamp>;
  using emits = Set<ClampedAdd, SameOps>;
  using only_for = Set<ClampedAdd>;

  Rewrite operator()(Match<Clamp> activation, Builder<emits> b) const {
    const detail::Lookback back(activation->self);
    const Node& producer = back.producer();
    if (!detail::is_relu(activation->bounds) || !back.is_exclusive()) return decline();
    if (producer.is<Add>())
      return back.replay(b, b.make<ClampedAdd>({producer.operand(0), producer.operand(1), activation->bounds}));
    if (!is_any<Linear, NhwcConvolutions, NhwcPools>(producer)) return decline();

    std::any args = producer.erased_args();
    Range& bounds = *detail::field_called<Range>(producer.op().fields(args), "bounds");
    if (bounds != Range{}) return decline();
    bounds = activation->bounds;
    return back.replay(b, b.rebuild(producer, producer.operands(), args)[0]);
  }
};

}  // namespace lowering

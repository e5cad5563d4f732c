// onert moves the start of a slice back into the tensor, so one that starts at the very end has an element too many.
// A cell of padding behind the tensor keeps the start inside.
#pragma once

#include "../common.hpp"

namespace lowering {

/// It makes one sweep, since its result cannot always be proved to be safe.
struct PadBeforeSlices {
  using emits = Set<Pad, SameOps>;
  using never_adds = Set<AnyForm>;
  using only_for = Set<SliceThatMayStartAtEnd>;
  using establishes = Set<SlicesStartInside>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* node : graph.nodes_of<Slice>()) {
      const Match<Slice> cut(*node);
      if (!SliceThatMayStartAtEnd::matches(cut)) continue;
      const Builder<emits> b(graph, node->source());
      const PadArgs args{cut->self, Ints::filled(cut->self.rank(), 0), SliceThatMayStartAtEnd::risky_axes(*cut), 0};
      const SharedQuantization& q = cut->self.type().quantization;
      graph.replace(cut.result(), b.rebuild(*node, {b.make<Pad>(args, q)}, {}, q)[0]);
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    return result;
  }
};

}  // namespace lowering

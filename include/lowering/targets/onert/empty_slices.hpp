// onert moves the start of a slice back into the tensor, so one that starts at the very end has an element too many.
// A cell of padding behind the tensor keeps the start inside.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A dynamic slice that some sizes leave empty, at the end of its axis.
struct SliceThatMayStartAtEnd : Form<Slice> {
  /// 1 for each axis on which some value of the symbols may leave it nothing.
  static Ints risky_axes(const SliceArgs& cut) {
    const auto padded = made_by<Pad>(cut.self);
    Ints risky;
    for (Int axis = 0; axis < cut.self.rank(); ++axis) {
      const bool starts_inside = cut.starts[axis] == 0 || never_above(1, cut.sizes[axis]) ||
                                 never_above(cut.starts[axis] + 1, cut.self.size(axis));
      const bool spares_padding = padded && never_above(cut.starts[axis] + cut.sizes[axis] + 1, cut.self.size(axis));
      risky.push_back(starts_inside || spares_padding ? 0 : 1);
    }
    return risky;
  }

  static bool matches(Match<Slice> cut) { return !is_fixed(cut->sizes) && risky_axes(*cut).contains(1); }
};

/// Pads the operand of such a slice. It makes a single sweep, since the new slice cannot always be proved safe either.
struct PadBeforeSlices {
  using emits = Set<Pad, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr Stage stage = Stage::Legalize;
  static constexpr bool is_safeguard = true;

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

LOWERING_PASSES(PadBeforeSlices)

}  // namespace lowering

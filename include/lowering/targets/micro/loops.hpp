// A quantized loop that is as small in the file for a thousand steps as for ten.
#pragma once

#include "../../../passes/decompose/decompose_scatter.hpp"

namespace lowering {

/// Makes the writes to a loop's stack before tensors get their scales, so that the stack gets one too.
struct UpdateSlicesOnIntegers : LowerScatterToUpdateSlice {
  static constexpr Stage stage = Stage::Shape;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }
};

/// A loop starts its stack from a constant full of zeros, which would be stored. This broadcasts one zero.
struct BroadcastLoopStacks {
  using matches = Set<WhileLoop>;
  using emits = Set<Expand, SameOps>;
  using never_adds = Set<AnyForm>;
  using prefers = TypesAssigned;
  using undone_by = Set<FoldConstants>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Finish;

  static constexpr Int most_stored = 64;  ///< elements

  Rewrite operator()(Match<WhileLoop> loop, Builder<emits> b) const {
    Values start = loop->carried;
    for (Value& x : start) {
      if (!is_constant(x) || x.rank() > 4) continue;
      const auto& [data, q] = *Match<Constant>(x.node());
      if (data.count() <= most_stored || (q && !q->per_tensor()) || !detail::common_number(data.load())) continue;
      x = b.make<Expand>({b.constant(data.load_first(1).reshaped(Ints::filled(x.rank(), 1)), q), x.shape()}, q);
    }
    return start == loop->carried ? decline() : b.rebuild(loop.node(), start);
  }
};

LOWERING_PASSES(BroadcastLoopStacks, UpdateSlicesOnIntegers)

}  // namespace lowering

// The plugin compiles a result that nothing reads into one more output of the NPU's graph. The runtime pairs outputs
// by position, and so hands back the wrong ones.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A top-k of which only the values, or only the positions, are read.
struct HalfReadTopK : Form<TopK> {
  static bool matches(Match<TopK> top) {
    return (top.node().result(0).use_count() == 0) != (top.node().result(1).use_count() == 0);
  }
};

/// Has the unread result choose between the other and itself.
struct ReadBothOfTopK {
  using matches = Set<HalfReadTopK>;
  using emits = Set<SameOps, Where, Greater, Requantize>;
  using never_adds = Set<AnyForm>;
  using prefers = TypesAssigned;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  Values operator()(Match<TopK> top, Builder<emits> b) const {
    const Node& node = top.node();
    const Values results = b.rebuild(node, node.operands(), {}, node.result().type().quantization);
    const Int read = node.result(0).use_count() > 0 ? 0 : 1;
    Value unread = results[1 - read];
    if (unread.type().quantization) unread = requantize(b, unread, nullptr);
    const Value kept = results[read];
    return results.with(read, b.make<Where>({greater(b, unread, 0), kept, kept}, kept.type().quantization));
  }
};

LOWERING_PASSES(ReadBothOfTopK)

}  // namespace lowering

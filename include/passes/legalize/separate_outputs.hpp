// Gives each output a tensor of its own. Runtimes mishandle one that is also an input, a constant or another output.
#pragma once

#include "../common.hpp"

namespace lowering {

struct SeparateOutputs {
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    ValueMap<char> taken;
    const Values outputs = graph.output_values();
    for (Int i = 0; i < outputs.length(); ++i) {
      const Value value = outputs[i];
      if (std::exchange(taken[value], 1) == 0 && !value.node().is_leaf()) continue;
      graph.set_output(i, Builder<emits>(graph).make<Identity>({value}, value.type().quantization));
      result.changed = true;
    }
    return result;
  }
};

/// A result that is an output of the graph, and is also read inside it.
struct ReadOutput : Form<AnyOp> {
  static bool matches(const Node& node) {
    Int uses = 0;
    for (Int i = 0; i < node.types().length(); ++i) uses += node.result(i).use_count();
    if (uses < 2) return false;
    const Int readers = node.users().length();
    return readers > 0 && readers < uses;
  }
};

/// onert hands the memory of such an output on after its last reader, and so returns other values.
struct CopyReadOutputs {
  using removes = Set<ReadOutput>;
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    const Values outputs = graph.output_values();
    for (Int i = 0; i < outputs.length(); ++i) {
      if (!ReadOutput::matches(outputs[i].node())) continue;
      graph.set_output(i, Builder<emits>(graph).make<Identity>({outputs[i]}, outputs[i].type().quantization));
      result.changed = true;
    }
    return result;
  }
};

}  // namespace lowering

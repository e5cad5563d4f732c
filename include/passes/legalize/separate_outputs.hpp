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

}  // namespace lowering

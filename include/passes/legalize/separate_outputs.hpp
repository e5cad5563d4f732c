// Gives each output a tensor of its own. Runtimes mishandle one that is also an input, a constant or another output.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline PassResult copy_outputs_if(Graph& graph, bool (*needs_a_copy)(Value)) {
  PassResult result;
  const Values outputs = graph.output_values();
  for (Int i = 0; i < outputs.length(); ++i) {
    if (!needs_a_copy(outputs[i])) continue;
    graph.set_output(i, Builder<Identity>(graph).make<Identity>({outputs[i]}, outputs[i].type().quantization));
    result.changed = true;
  }
  return result;
}

}  // namespace detail

/// Copies each output that is also an input, a constant or another output.
struct SeparateOutputs {
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;
  using establishes = Set<OutputsSeparate>;
  static constexpr bool is_safeguard = true;
  using undone_by = CleanUps;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    ValueMap<char> taken;
    Values outputs = graph.output_values();
    for (Value& value : outputs) {
      if (std::exchange(taken[value], 1) == 0 && !value.node().is_leaf()) continue;
      value = Builder<emits>(graph).make<Identity>({value}, value.type().quantization);
      result.changed = true;
    }
    if (result.changed) graph.set_outputs(outputs);
    return result;
  }
};

}  // namespace lowering

// Replaces the dtypes that a target does not have, throughout the program. A note says so, but not for int64,
// which nearly every program has for its indices.
#pragma once

#include "retype.hpp"

namespace lowering {

/// One dtype, and what stands in for it.
struct DTypeReplacement {
  DType from, to;
};

struct ReplaceDTypes {
  using emits = detail::Retyper::emits;
  using needs = Set<HalfCastsRounded>;
  using establishes = Set<DTypesReplaced>;

  List<DTypeReplacement> replacements;

  PassResult run_on_program(Graph& graph) const {
    PassResult result;
    const Nodes nodes = all_nodes(graph);
    for (const auto& [from, to] : replacements) {
      if (!detail::any_result_is(nodes, from)) continue;
      result.changed = true;
      if (from != DType::Int64)
        result += {true, {detail::text({from, " tensors are ", to, " in this file, inputs and outputs included"})}};
    }
    if (result.changed)
      graph = detail::Retyper::apply(
          graph, [&](Value value) { return replaced(value.dtype()); }, false);
    return result;
  }

 private:
  DType replaced(DType dtype) const {
    for (const DTypeReplacement& replacement : replacements) {
      if (replacement.from == dtype) return replacement.to;
    }
    return dtype;
  }
};

}  // namespace lowering

#pragma once

#include "retype.hpp"

namespace lowering {

/// Replaces the dtypes that a target does not have, throughout the program. A note says so where the user
/// has something to do about it.
struct ReplaceDTypes {
  using emits = detail::Retyper::emits;
  using prefers = Ran<RoundHalfCasts>;
  static constexpr bool is_safeguard = true;

  List<DTypeReplacement> replacements;

  PassResult run_on_program(Graph& graph) const {
    PassResult result;
    const Nodes nodes = all_nodes(graph);
    for (const auto& [from, to] : replacements) {
      if (!detail::any_result_is(nodes, from)) continue;
      result.changed = true;
      if (is_worth_a_note(graph, from))
        result += {true, {detail::text({from, " tensors are ", to, " in this file, inputs and outputs included"})}};
    }
    if (result.changed)
      graph = detail::Retyper::apply(
          graph, [&](Value value) { return replaced(value.dtype()); }, false);
    return result;
  }

 private:
  /// Nearly every program has int64 for its indices. Float64 inside a program is RefuseLossyFloat64's concern.
  static bool is_worth_a_note(const Graph& graph, DType dtype) {
    if (dtype != DType::Float64) return dtype != DType::Int64;
    const Values ends = graph.inputs() + graph.output_values();
    return std::any_of(ends.begin(), ends.end(), [&](Value end) { return end.dtype() == dtype; });
  }

  DType replaced(DType dtype) const {
    for (const DTypeReplacement& replacement : replacements) {
      if (replacement.from == dtype) return replacement.to;
    }
    return dtype;
  }
};

/// ReplaceDTypes for the floats of a target. It comes early, so that decompositions compute in the new dtype.
struct ReplaceFloats : ReplaceDTypes {
  using parts = Set<ReplaceFloats, ReplaceDTypes>;

  void set_up(const Setup& setup) { replacements = setup.replaced_floats(); }
};

/// ReplaceDTypes for the integers of a target. It comes late, once constants have been folded exactly.
struct ReplaceIntegers : ReplaceDTypes {
  using parts = Set<ReplaceIntegers, ReplaceDTypes>;

  void set_up(const Setup& setup) { replacements = setup.dtypes.integers; }
};

}  // namespace lowering

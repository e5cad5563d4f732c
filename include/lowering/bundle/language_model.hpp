// What the runtimes for language models need to know of a program: its tokens, and which of its state is caches.
#pragma once

#include "../../passes/common.hpp"

namespace lowering::detail {

/// How many tokens the program takes. Throws unless it takes those and their positions.
inline Size token_count(const Graph& graph) {
  const auto is_index = [](Value x, Int rank) {
    return x.rank() == rank && (x.dtype() == DType::Int32 || x.dtype() == DType::Int64);
  };
  const Values inputs = graph.inputs().first(graph.inputs().length() - graph.states().length());
  const bool has_both = inputs.size() == 2 && is_index(inputs[0], 2) && is_index(inputs[1], 1) &&
                        inputs[0].size(0) == 1 && inputs[0].size(1) == inputs[1].size(0);
  require(has_both,
          {"a language model's program takes integer tokens of [1, T] and their positions of [T], and nothing ",
           "else; `python -m lowering.llm` exports such programs"});
  return inputs[1].size(0);
}

/// The axis of a cache's positions. Empty for a state that is not only written by position, such as a recurrent one.
inline std::optional<Int> position_axis(const Graph& graph, const State& state) {
  const auto write = made_by<Scatter>(graph.output_values()[state.output]);
  if (!write || (*write)->self != graph.inputs()[state.input] || !(*write)->reduce.empty()) return std::nullopt;
  return (*write)->self.rank() == 4 ? std::optional((*write)->dim) : std::nullopt;
}

/// How many positions the shortest cache has. A model without one has no such limit, but runtimes ask for a number.
inline Int context_length(const Graph& graph) {
  constexpr Int without_caches = 1 << 15;
  std::optional<Int> length;
  for (const State& state : graph.states()) {
    if (const std::optional<Int> axis = position_axis(graph, state))
      length = std::min(length.value_or(state.initial.shape()[*axis]), state.initial.shape()[*axis]);
  }
  return length.value_or(without_caches);
}

}  // namespace lowering::detail

#pragma once

#include "../../../passes/legalize/materialize_sizes.hpp"

namespace lowering {

/// Refuses a dynamic size with no upper bound, since memory is planned for the largest sizes.
struct RequireBoundedSizes {
  using emits = Set<>;
  static constexpr Stage stage = Stage::Prepare;

  PassResult run_on_program(Graph& graph) const {
    const auto is_unbounded = [](const Size& size) {
      return size.range().high > std::numeric_limits<std::int32_t>::max();
    };
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const Shape& shape = graph.inputs()[i].shape();
      for (Int axis = 0; axis < shape.length(); ++axis) {
        require(!is_unbounded(shape[axis]),
                {"this target plans its memory, but axis ", axis, " of ", graph.input_name(i),
                 " has no largest size; give it one with --max-dim ", graph.input_name(i), ":", axis, "=N"});
      }
    }
    for (const Node* node : graph.size_definitions().empty() ? Nodes{} : all_nodes(graph)) {
      const Shape& shape = node->result().shape();
      if (std::none_of(shape.begin(), shape.end(), is_unbounded)) continue;
      detail::require_no_problems({node->problem(
          "this target plans its memory, but the size of the result depends on the data and has no bound; give it one "
          "with torch._check(n <= N)")});
    }
    return {};
  }
};

LOWERING_PASSES(RequireBoundedSizes)

}  // namespace lowering

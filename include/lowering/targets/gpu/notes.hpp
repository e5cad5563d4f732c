// Tells the user what LiteRT's GPU accelerator leaves to the CPU.
#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "../../../passes/common.hpp"
#include "forms.hpp"

namespace lowering {

namespace detail::gpu {

inline std::string why_on_the_cpu(const Node& node) {
  if (is_any<ControlFlowOps>(node)) return ", since it has no branches or loops";
  const Values operands = node.operands();
  if (ranges::all_of(operands, &is_constant) && !is_any<Requantize, WidenWeights>(node))
    return ", since it takes no operator on constants alone";
  if (highest_rank(node) > 4) return ", since it has no tensor of a rank above 4";
  if (node.result().shape().contains(0)) return ", since it has no empty tensors";
  return GpuFallback::matches(node) ? ", since it does not take that form" : "";
}

}  // namespace detail::gpu

/// One note for each PyTorch operator and reason, with the first source line.
struct NoteGpuFallbacks {
  using emits = Set<>;
  static constexpr Stage stage = Stage::Finish;

  PassResult run_on_program(Graph& graph) const {
    PassResult result;
    detail::Dictionary<std::string> said;
    for (const Node* node : all_nodes(graph)) {
      const std::string reason = node->is_leaf() ? "" : detail::gpu::why_on_the_cpu(*node);
      if (reason.empty()) continue;
      const Source source = node->problem("").source;
      const std::string line = source.line.empty() ? "" : " (" + source.line + ")";
      if (said.insert(source.op + reason))
        result.notes.push_back(detail::text({"the GPU leaves to the CPU: ", source.op, line, reason}));
    }
    return result;
  }
};

LOWERING_PASSES(NoteGpuFallbacks)

}  // namespace lowering

#pragma once

#include "../../../passes/legalize/separate_outputs.hpp"

namespace lowering {

/// A node that gives an output of the graph, and that a runtime may size only during the call. It is a slice between
/// computed bounds, or a branch or a loop with a dynamic size anywhere inside.
struct LateSizedOutput : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (!is_any<Set<ControlFlowOps, DynamicSlice>>(node)) return false;
    Int uses = 0;
    for (const Value result : node.results()) uses += result.use_count();
    const bool is_output = uses > node.users().length();
    return is_output && (node.is<DynamicSlice>() || ranges::any_of(node.subgraphs(), &has_dynamic_size));
  }

 private:
  static bool has_dynamic_size(const Subgraph& subgraph) {
    for (const Node* node : all_nodes(*subgraph)) {
      if (ranges::any_of(node->types(), [](const Type& type) { return !is_fixed(type.shape); })) return true;
    }
    return false;
  }
};

/// LiteRT gives such a result memory of its own, so a CompiledModel fails, or leaves the app's buffer unwritten.
/// A copy helps only where the shape is fixed.
struct CopyLateSizedOutputs {
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;
  using undone_by = CleanUps;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<ShapeOf>(); }

  PassResult operator()(Graph& graph) const {
    const auto needs_a_copy = [](Value x) { return is_fixed(x.shape()) && LateSizedOutput::matches(x.node()); };
    return detail::copy_outputs_if(graph, needs_a_copy);
  }
};

LOWERING_PASSES(CopyLateSizedOutputs)

}  // namespace lowering

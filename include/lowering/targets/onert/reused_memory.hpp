// onert hands the memory of some tensors on while they are still needed. A copy keeps their values.
#pragma once

#include "../../../passes/legalize/separate_outputs.hpp"

namespace lowering {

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

/// A branch or a loop with an operand that something else reads too.
struct SharedControlFlowOperand : Form<AnyOp> {
  static bool is_shared(Value operand) { return operand.use_count() > 1; }

  static bool may_be_in(std::type_identity<SharedControlFlowOperand>, const Graph& graph) {
    return !graph.subgraphs().empty();
  }
  static bool matches(const Node& node) {
    const Values operands = node.operands();
    return is_any<ControlFlowOps>(node) && ranges::any_of(operands, &is_shared);
  }
};

/// Copies such an output. onert reuses its memory after its last reader inside the graph, and so returns other values.
struct CopyReadOutputs {
  using removes = Set<ReadOutput>;
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;
  using undone_by = CleanUps;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  PassResult operator()(Graph& graph) const {
    PassResult result = SeparateOutputs{}(graph);  // the copies that it makes read outputs too
    return result += detail::copy_outputs_if(graph, [](Value x) { return ReadOutput::matches(x.node()); });
  }
};

/// Copies such an operand. onert plans memory without the reads of branches and loops, and so reuses it too early.
struct CopyControlFlowOperands {
  using matches = ControlFlowOps;
  using emits = Set<Identity, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true;
  using undone_by = CleanUps;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!SharedControlFlowOperand::matches(node)) return decline();
    Values operands = node.operands();
    for (Value& x : operands) {
      if (SharedControlFlowOperand::is_shared(x)) x = b.make<Identity>({x}, x.type().quantization);
    }
    return b.rebuild(node, operands);
  }
};

LOWERING_PASSES(CopyControlFlowOperands, CopyReadOutputs)

}  // namespace lowering

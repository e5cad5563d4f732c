// Forms of branches and loops, and of what a graph returns.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "control_flow.hpp"
#include "sizes.hpp"

namespace lowering {

/// A branch or a loop with more operands or results than TOSA allows.
struct LongOperandList : Form<AnyOp> {
  static constexpr Int limit = 64;

  static bool may_be_in(std::type_identity<LongOperandList>, const Graph& graph) { return !graph.subgraphs().empty(); }
  static bool matches(const Node& node) {
    const Int operands = node.operand_count() - (node.is<Cond>() ? 1 : 0);
    return is_any<ControlFlowOps>(node) && std::max(operands, node.types().length()) > limit;
  }
};

/// A branch or a loop with an operand that something else reads too.
struct SharedControlFlowOperand : Form<AnyOp> {
  static bool is_shared(Value operand) { return operand.use_count() > 1 && !is_constant(operand); }

  static bool may_be_in(std::type_identity<SharedControlFlowOperand>, const Graph& graph) {
    return !graph.subgraphs().empty();
  }
  static bool matches(const Node& node) {
    const Values operands = node.operands();
    return is_any<ControlFlowOps>(node) && ranges::any_of(operands, &is_shared);
  }
};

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

}  // namespace lowering

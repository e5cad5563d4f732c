#pragma once

#include <lowering/ir/set.hpp>

#include "../../../ops/control_flow.hpp"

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

}  // namespace lowering

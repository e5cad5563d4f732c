#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A select among bools, which the NPU lacks.
struct BoolSelect : Form<Where> {
  static bool matches(Match<Where> choice) { return choice->self.dtype() == DType::Bool; }
};

/// Spells it in logical ops.
struct SelectBoolsByLogic {
  using matches = Set<BoolSelect>;
  using emits = Set<LogicalAnd, LogicalOr, LogicalNot>;
  static constexpr Stage stage = Stage::Legalize;

  Value operator()(Match<Where> choice, Builder<emits> b) const {
    const Formula holds = choice->condition;
    return b((holds && choice->self) || (applied<LogicalNot>(holds) && choice->other));
  }
};

LOWERING_PASSES(SelectBoolsByLogic)

}  // namespace lowering

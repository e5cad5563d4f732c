// The passes that fold and simplify.
#pragma once

#include "fold_constants.hpp"
#include "fold_float64_constants.hpp"
#include "merge_common_subexpressions.hpp"
#include "remove_dead_code.hpp"
#include "remove_empty_tensors.hpp"
#include "simplify_arithmetic.hpp"
#include "simplify_cats.hpp"
#include "simplify_movement.hpp"

namespace lowering {

LOWERING_PASSES(DropReducedAxes, FoldConstants, FoldFloat64Constants, LowerFreePermuteToReshape,
                MergeCommonSubexpressions, RemoveDeadCode, RemoveEmptyTensors, SimplifyArithmetic, SimplifyCats,
                SimplifyMovement, SkipBroadcasts, SkipEmptyOperands)

}  // namespace lowering

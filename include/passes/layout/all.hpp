// The passes that choose the order of axes.
#pragma once

#include "choose_layouts.hpp"
#include "fold_shuffles.hpp"
#include "legalize_pre_defined_layout_operators.hpp"
#include "stack_outermost.hpp"

namespace lowering {

LOWERING_PASSES(ChooseLayouts, FoldShuffles, LegalizePreDefinedLayoutOperators, StackOutermost)

}  // namespace lowering

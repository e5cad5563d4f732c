#pragma once

#include <range/v3/algorithm/is_sorted.hpp>

#include "../common.hpp"

namespace lowering {

/// Chooses the axis order of every op for the whole graph at once, so that few bytes are transposed.
///
/// A permute is not an op here, but another name for its operand. Constants cost nothing in any order. Ops that are
/// given a new order are rebuilt between permutes, which the clean-ups that follow merge away.
/// Known gap: a matrix product counts as fixed, though AbsorbTransposes may later take an operand's transpose for free.
struct ChooseLayouts {
  using emits = Set<SameOps, Permute, Reshape>;
  using prefers =
      Set<Gone<Conv2d, LayerNorm, GroupNorm, NhwcInstanceNorm, NhwcResizeBilinear, Var, Expm1>,
          Ran<FoldShuffles, ComputeOnlyReadRows, DecomposeNormsForIntegers, FoldIntoWeights, FoldGroupedHeads>>;
  using clears = Ran<FoldConstants, SimplifyMovement, MergeCommonSubexpressions>;

  PassResult operator()(Graph& graph) const;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "choose_layouts-inl.hpp"
#endif

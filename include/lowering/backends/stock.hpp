// The one pipeline that all targets draw on. Each takes the passes that remove something it lacks.
#pragma once

#include "../../passes/all.hpp"
#include "../options.hpp"
#include "../pipeline/edit.hpp"
#include "../pipeline/lower.hpp"

namespace lowering {

/// What a target does about the dtypes that it lacks.
struct DTypePolicy {
  List<DTypeReplacement> floats = {};    ///< replaced first, so that decompositions compute in the new dtype
  List<DTypeReplacement> integers = {};  ///< replaced late, once constants have been folded exactly
  bool computes_in_int64 = true;
};

/// The stages of the stock pipeline. They are templates so that a program that does not use them does not compile them.
namespace stock {

template <class Target>
auto simplify() {
  return sequence(FoldConstants{}, RemoveEmptyTensors{}, SimplifyMovement{}, SimplifyArithmetic{});
}

/// From PyTorch's spelling to a plain one, in which patterns can be found.
template <class Target>
auto prepare(const LoweringOptions& options) {
  return sequence(RemoveDeadCode{}, DecomposeAddTensor{}, DecomposeFill{}, ReplaceDTypes{Target::dtypes().floats},
                  together(simplify<Target>(), SkipBroadcasts{}, SimplifyProducts{}), MergeCommonSubexpressions{},
                  when(options.mask_value.has_value(), LegalizeCausalMaskValue{options.mask_value.value_or(0)}),
                  together(RecomposeRmsNorm{}, RecomposeGelu{}, RecomposeHardSwish{}, RecomposeSoftmax{}));
}

/// Takes apart the layers that the target lacks, and puts channels last in those that it has.
template <class Target>
auto decompose() {
  return sequence(WidenHalfStatistics{}, DecomposeMaxPool1d{}, DecomposeMaxPool3d{}, DecomposeMaxPoolIndices{},
                  DecomposeMaxPool2d{}, DecomposeAdaptiveAvgPool{}, DecomposeConv3d{},
                  LegalizePreDefinedLayoutOperators{}, DecomposeBatchNorm{}, DecomposeLayerNorm{}, DecomposeGroupNorm{},
                  DecomposeInstanceNorm{}, DecomposeRmsNorm{}, DecomposeVar{}, DecomposeCDist{}, DecomposeAny{},
                  DecomposeExpM1{}, LowerPow2ToMul{}, DecomposePowScalar{}, DecomposeResize{}, DecomposeHardSwish{},
                  DecomposeSoftmax{});
}

template <class Target>
auto optimize() {
  return sequence(
      together(simplify<Target>()), MergeCommonSubexpressions{},
      together(FoldIntoWeights{}, SimplifyMovement{}, SimplifyProducts{}, FoldConstants{}), FuseActivations{},
      ChooseLayouts{},
      together(simplify<Target>(), LowerFreePermuteToReshape{}, FoldPadIntoConvolution{}, AbsorbTransposes{}),
      MergeCommonSubexpressions{});
}

/// Rules that feed each other, until only what the target accepts is left.
template <class Target>
auto legalize() {
  return together(simplify<Target>(), LowerFreePermuteToReshape{}, WidenNarrowArithmetic{}, DecomposeMeanDim{},
                  DecomposeInnerSoftmax{}, DecomposeGelu{}, DecomposeErf{}, DecomposeLeakyRelu{}, DecomposeClamp{},
                  DecomposePow{}, DecomposeNeg{}, DecomposeReciprocal{}, DecomposeDiv{}, DecomposeSqrt{},
                  DecomposeUnguardedRsqrt{}, DecomposeCeil{}, DecomposeRound{}, DecomposeFloorDiv{}, DecomposeLess{},
                  DecomposeLessEqual{}, DecomposeNotEqual{}, DecomposeLogicalNot{}, DecomposeLogicalOr{},
                  DecomposeCast{}, DecomposeAmin{}, DecomposeProd{}, DecomposeIntegerProd{}, DecomposeCumSum{},
                  DecomposeIntegerArgMax{}, DecomposeTopK{}, LowerScatterToUpdateSlice{}, DecomposeScatter{},
                  DecomposeTransposeConvolution{}, DecomposeGroupedConvolution{}, LowerLinearToConvolution{},
                  AddZeroBias{}, MakePaddingExplicit{}, MakeStridesExact{}, RegularizeMatMul{}, RegularizeRmsNorm{},
                  LowerGatherToRows{}, DecomposeSteppedSlice{}, SplitLongCat{}, FlattenLinear{}, KeepReducedAxes{},
                  ReduceOneAxisAtATime{}, WidenBoolMovement{}, WidenBoolGatherRows{}, LimitRank{},
                  LimitPermuteRank<4>{}, LimitPermuteRank<5>{}, AlignRanks{});
}

template <class Target>
auto fixed_sizes_if_needed() {
  if constexpr (contains<typename Target::accepts, ShapeOf>) {
    return sequence();
  } else {
    return sequence(RequireFixedSizes{});
  }
}

}  // namespace stock

/// The passes that take an imported program to what `Target` accepts. Edit them, or hand them to lower().
template <class Target>
auto stock_passes(const LoweringOptions& options = {}) {
  const DTypePolicy dtypes = Target::dtypes();
  return needed_by<Target>(sequence(stock::prepare<Target>(options), stock::decompose<Target>(),
                                    stock::optimize<Target>(), ReplaceDTypes{dtypes.integers},
                                    NarrowInt64{dtypes.computes_in_int64}, stock::legalize<Target>(),
                                    stock::fixed_sizes_if_needed<Target>(), MaterializeSizes{},
                                    Refuse<QuantizationOps>{}, MergeCommonSubexpressions{}, SeparateOutputs{}));
}

template <class Target>
Lowering stock_lowering(const LoweringOptions& options = {}) {
  return lower<SourceOps, Target>(stock_passes<Target>(options));
}

}  // namespace lowering

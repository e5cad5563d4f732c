// The stock pipeline, as a list of passes for each stage. Every target draws on these lists.
//
// A pass says itself which targets and options it is for (passes/shared/setup.hpp). A target adds its `quirks` at the
// places that are marked here, and may name stock passes that it `skips`.
#pragma once

#include <lowering/pipeline/edit.hpp>
#include <lowering/pipeline/lower.hpp>

#include "../../passes/all.hpp"
#include "assemble.hpp"

namespace lowering {

namespace detail::stock {

using Simplify = Set<FoldConstants, RemoveEmptyTensors, SimplifyMovement, SimplifyArithmetic>;

// clang-format off
using Prepare = StageOf<Stage::Prepare,
    TakeNoiseAsInputs, PadToBounds, RenameEnds, UseChannelsLastEnds, TakeImageAsBytes,
    DropChecks, Quirks<Stage::Prepare>, RefuseDynamicQuantization,
    DropChecksOnRequest, DropAssertionsOnFloats, RemoveDeadCode, RefuseDraws, ReadIndices, RequireFixedSizes,
    DecomposeNonzero, DecomposeNms, DecomposeRecurrent, Together<LowerScanToLoop, UnrollScan>,
    DecomposeAddTensor, DecomposeFill, DecomposeBitwiseXor, LowerIndexChecks,
    FoldFloat64Constants, RefuseLossyFloat64, RoundHalfCasts, ReplaceFloats, KeepIntegerWeights, GatherZeroPoints,
    Together<Simplify, FoldQuantizeOps, SkipBroadcasts, SimplifyProducts, FoldGroupedHeads, NarrowSafeSoftmax,
             SkipEmptyOperands>,
    SimplifyCats, NoteFloatRounding, DecomposeQuantizeOps, MergeCommonSubexpressions, FuseDynamicRounding,
    LegalizeCausalMaskValue,
    Together<RecomposeRmsNorm, RecomposeGelu, RecomposeHardSwish, RecomposeElu, RecomposeSoftmax>, SeparateEluSides,
    RecomposeAttention, RecomposeCachedAttention, SkipHiddenPositions, RecomposeRotaryEmbedding, ZeroRealBins>;

using Decompose = StageOf<Stage::Decompose,
    DecomposeFourierForIntegers, RecomposeNearestResize, DecomposeAttention, DecomposeRotaryEmbedding,
    ReduceAngles, AverageBeforeDividing, ScaleDownLargeValues, KeepMasksFinite,
    WidenHalfStatistics, DivideSumsForSteps, RefineRoots, RefineQuotients,
    DecomposeMaxPool1d, DecomposeMaxPool3d, DecomposeMaxPoolIndices, DecomposeMaxPool2d, DecomposeAdaptiveAvgPool,
    DecomposeConv3d, LegalizePreDefinedLayoutOperators,
    DecomposeBatchNorm, WrapGroupNormInComposite, DecomposeLayerNorm, DecomposeGroupNorm, DecomposeInstanceNorm,
    DecomposeRmsNorm, DecomposeNormsForIntegers, DecomposeVar, DecomposeCDist, KeepNormsInRange, KeepTinyFloors,
    Quirks<Stage::Decompose>, DecomposeAny, DecomposeExpM1, DecomposePRelu, LowerPow2ToMul, DecomposePowScalar,
    DecomposeResize, TransposeQuantizedSoftmax>;

template <class Target>
using Optimize = StageOf<Stage::Optimize,
    Together<Simplify>, MergeCommonSubexpressions,
    Together<FoldIntoWeights, SimplifyMovement, SimplifyProducts, FoldConstants>,
    FuseActivationsFor<Target>, FoldShuffles, ComputeOnlyReadRows, ChooseLayouts,
    Together<Simplify, LowerFreePermuteToReshape, DropReducedAxes, FoldPadIntoConvolution, AbsorbTransposes,
             TransposeSmallerOperand, StackOutermost>,
    Quirks<Stage::Optimize>, MergeCommonSubexpressions, QuantizeWeights, CompactTables>;

template <class Target>
using ShapeRules = Set<
    Simplify, LowerFreePermuteToReshape, DecomposeInnerSoftmax, DecomposeClamp, DecomposeDiv,
    DecomposeTransposeConvolution, DecomposeGroupedConvolution, QuirkRules<Stage::Shape>, LowerLinearToConvolution,
    SplitLongKernels, AddZeroBias, LimitStrides<Target>, MakePaddingExplicit, MakeStridesExact,
    RegularizeMatMul, RegularizeRmsNorm, MoveArgMaxLast, LowerGatherToRows, DecomposeSteppedSlice,
    SplitLongCat<Target>, FlattenLinear, KeepReducedAxes, LimitRankFor<Target>, LimitPermuteRank<Target>, AlignRanks>;

template <class Target>
using Shape = StageOf<Stage::Shape,
    RefuseLargeInt64, ReplaceIntegers, NarrowInt64, Together<ShapeRules<Target>>, QuirkSweeps<Stage::Shape>>;

using Quantize = StageOf<Stage::Quantize,
    QuantizeDynamically, MakeDynamicWeightsSymmetric, LookUpScaledRows, DecomposeScaledIntegers,
    MultiplyByReciprocals, ModerateMasks, PrescaleNorms, EqualizeChannels,
    RoundWeights, Calibrate, CalibrateToAccuracy, MakeLayersDynamic, AssignQuantizedTypes, NoteRoundingLoss,
    SplitPerChannelDequantize, Quirks<Stage::Quantize>, LowerToIntegerArithmetic, LowerToTables>;

template <class Target>
using Guard = StageOf<Stage::Guard,
    KeepFloatNormsInRange, SplitLongSums, RefineLongCumSums, RankNanFirst, Quirks<Stage::Guard>,
    PadEmptyOperandsFor<Target>>;

/// Fourier transforms go only now, so that their matrices stay in float. New ops get the target's shapes at once.
template <class Target>
using Legalize = StageOf<Stage::Legalize,
    Together<DecomposeRealFft, DecomposeIrregularRealFft, DecomposeInverseRealFft, DecomposeFft,
             WidenNarrowArithmetic, DecomposeMeanDim, DecomposeSoftmax, DecomposeHardSwish, DecomposeFloatHardSwish,
             DecomposeGelu, DecomposeErf, DecomposeLeakyRelu, DecomposePow, DecomposeNeg, DecomposeReciprocal,
             DecomposeSqrt, DecomposeCeil, DecomposeRound, DecomposeFloorDiv, DecomposeLess, DecomposeLessEqual,
             DecomposeNotEqual, DecomposeLogicalNot, DecomposeLogicalOr, DecomposeIntegerWhere, DecomposeCast,
             DecomposeAmin, DecomposeProd, DecomposeIntegerProd, DecomposeCumSum, DecomposeIntegerCumSum,
             DecomposeIntegerArgMax, DecomposeTopK, QuirkRules<Stage::Legalize>, LowerScatterToUpdateSlice,
             LowerScatterToSegmentSum, LowerScatterToSearch, DecomposeScatter, DecomposeReducingScatter,
             ReduceOneAxisAtATime, WidenBoolMovement, WidenBoolGatherRows, DecomposeInt64, ShapeRules<Target>>,
    QuirkSweeps<Stage::Legalize>>;

template <class Target>
using Finish = StageOf<Stage::Finish,
    WrapRmsNormInComposite, MaterializeSizes, CheckInputSizes, MergeCommonSubexpressions, SettleChecks,
    SplitExtremeFactors, Quirks<Stage::Finish>, SeparateOutputs, RefuseWhatIsLacking<Target>>;

template <class Target>
using Stages = Set<Prepare, Decompose, Optimize<Target>, Shape<Target>, Quantize, Guard<Target>, Legalize<Target>,
                   Finish<Target>, StageOf<Stage::Delegate, Quirks<Stage::Delegate>>>;
// clang-format on

}  // namespace detail::stock

/// The passes that take an imported program to what `Target` accepts. Edit them, or hand them to lower().
template <class Target>
auto stock_passes(const LoweringOptions& options = {}) {
  static_assert(detail::is_spelt_right<Target>());
  return detail::assembled<Target, detail::stock::Stages<Target>>(options);
}

/// stock_passes(), checked against all that a program may hold.
template <class Target>
Lowering stock_lowering(const LoweringOptions& options = {}) {
  return lower<SourceOps, Target>(stock_passes<Target>(options));
}

}  // namespace lowering

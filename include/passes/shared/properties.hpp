// What the stock passes establish. Each pass says which of these it needs, prefers and clears.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/none_of.hpp>

#include "../../lowering/pipeline/driver.hpp"
#include "../../ops/forms.hpp"

namespace lowering {

// Cleaning up. Each of these runs several times, since other passes leave new work for it.

struct NoDeadCode : Improvement<struct RemoveDeadCode> {};
struct ConstantsFolded : Improvement<struct FoldConstants> {};
struct NoEmptyTensors : Improvement<struct RemoveEmptyTensors> {};
struct MovementSimplified : Improvement<struct SimplifyMovement> {};
struct ArithmeticSimplified : Improvement<struct SimplifyArithmetic> {};
struct NoDuplicates : Improvement<struct MergeCommonSubexpressions> {};
struct NoFreePermutes : Improvement<struct LowerFreePermuteToReshape> {};

// Preparing

struct IndicesRead : Improvement<struct ReadIndices> {};
struct RecurrentLayersScanned : Improvement<struct DecomposeRecurrent>, OnRequest {};
struct LoopsWritten : Improvement<struct LowerScanToLoop> {};
struct FixedSizesRequired : Improvement<struct RequireFixedSizes>, OnRequest {};
struct HalfCastsRounded : Safeguard<struct RoundHalfCasts>, OnRequest {};
struct DTypesReplaced : Improvement<struct ReplaceDTypes> {};
struct IntegerWeightsKept : Improvement<struct KeepIntegerWeights>, OnRequest {};
struct DynamicRoundingFused : Improvement<struct FuseDynamicRounding> {};
struct QuantizePairsFolded : Improvement<struct FoldQuantizeOps> {};
struct FloatRoundingNoted : Improvement<struct NoteFloatRounding> {};
struct BroadcastsSkipped : Improvement<struct SkipBroadcasts> {};
struct ProductsSimplified : Improvement<struct SimplifyProducts> {};
struct GroupedHeadsFolded : Improvement<struct FoldGroupedHeads> {};
struct SafeSoftmaxesNarrowed : Improvement<struct NarrowSafeSoftmax> {};
struct EmptyOperandsSkipped : Improvement<struct SkipEmptyOperands> {};
struct CatsSimplified : Improvement<struct SimplifyCats> {};
struct MasksFinite : Improvement<struct LegalizeCausalMaskValue>, OnRequest {};
struct RmsNormsRecomposed : Improvement<struct RecomposeRmsNorm> {};
struct GelusRecomposed : Improvement<struct RecomposeGelu> {};
struct HardSwishesRecomposed : Improvement<struct RecomposeHardSwish> {};
struct SoftmaxesRecomposed : Improvement<struct RecomposeSoftmax> {};
struct AttentionRecomposed : Improvement<struct RecomposeAttention> {};
struct RotaryEmbeddingsRecomposed : Improvement<struct RecomposeRotaryEmbedding> {};

// Decomposing

struct WideStatistics : Safeguard<struct WidenHalfStatistics> {
  static bool holds(const Graph& graph) {
    return ranges::none_of(all_nodes(graph), [](const Node* node) {
      return HalfStatistics::matches(*node) && !detail::has_quantized_types(*node);
    });
  }
};
struct MeansExact : Safeguard<struct DivideSumsForSteps>, OnRequest {};
struct RootsExact : Safeguard<struct RefineRoots>, OnRequest {};
struct QuotientsExact : Safeguard<struct RefineQuotients>, OnRequest {};
struct GroupNormsWrapped : Improvement<struct WrapGroupNormInComposite>, OnRequest {};
struct InstanceNormsDecomposed : Improvement<struct DecomposeInstanceNorm>, OnRequest {};
struct RmsNormsDecomposed : Improvement<struct DecomposeRmsNorm>, OnRequest {};
struct SoftmaxesTransposed : Improvement<struct TransposeQuantizedSoftmax> {};

// Optimizing

struct ScalesFolded : Improvement<struct FoldIntoWeights> {};
struct ActivationsFused : Improvement<struct FuseActivations> {};
struct ShufflesFolded : Improvement<struct FoldShuffles> {};
struct UnreadRowsSkipped : Improvement<struct ComputeOnlyReadRows> {};
struct LayoutsChosen : Improvement<struct ChooseLayouts> {};
struct ReducedAxesDropped : Improvement<struct DropReducedAxes> {};
struct PadsFolded : Improvement<struct FoldPadIntoConvolution> {};
struct TransposesAbsorbed : Improvement<struct AbsorbTransposes> {};
struct SmallerOperandsTransposed : Improvement<struct TransposeSmallerOperand> {};
struct ShufflesStacked : Improvement<struct StackOutermost> {};
struct WideDepthwiseSplit : Improvement<struct SplitWideDepthwise>, OnRequest {};
struct WeightsQuantized : Improvement<struct QuantizeWeights>, OnRequest {};
struct TablesCompacted : Improvement<struct CompactTables>, OnRequest {};
struct Int64Narrowed : Improvement<struct NarrowInt64> {};

// Shaping and quantizing

struct SpacedRowsSliced : Improvement<struct DecomposeSliceOfSpacedRows> {};
struct CatsInFives : Improvement<struct SplitCatIntoFives> {};
struct RanksLimited : Improvement<struct LimitRank> {};
struct KernelsSplit : Improvement<struct SplitLongKernels> {};
struct LargeKernelsPadded : Safeguard<struct PadImageForLargeKernel> {};
struct DynamicallyQuantized : Improvement<struct QuantizeDynamically>, OnRequest {};
struct DynamicQuantizationRefused : Improvement<struct RefuseDynamicQuantization>, OnRequest {};
struct ScaledRowsLookedUp : Improvement<struct LookUpScaledRows> {};
struct RoundingLossNoted : Improvement<struct NoteRoundingLoss>, OnRequest {};
struct DivisorsInverted : Improvement<struct MultiplyByReciprocals>, OnRequest {};
struct MasksModerate : Improvement<struct ModerateMasks>, OnRequest {};
struct ChannelsEqualized : Improvement<struct EqualizeChannels>, OnRequest {};
struct NormsPrescaled : Improvement<struct PrescaleNorms>, OnRequest {};
struct WeightsFitted : Improvement<struct RoundWeights>, OnRequest {};
struct CalibratedToAccuracy : Improvement<struct CalibrateToAccuracy>, OnRequest {};
struct FloatLayersDynamic : Improvement<struct MakeLayersDynamic>, OnRequest {};
struct Calibrated : Improvement<struct Calibrate>, OnRequest {};
struct BytesUnsigned : Improvement<struct StoreUnsigned>, OnRequest {};
struct IntegerArithmetic : Safeguard<struct LowerToIntegerArithmetic> {};
struct FunctionsTabulated : Improvement<struct LowerToTables> {};

// For single devices

struct ResizesRecomposed : Improvement<struct RecomposeNearestResize> {};
struct ResizesWithinLimits : Improvement<struct DecomposeResize> {};
struct TransposeStridesUsual : Improvement<struct DecomposeTransposeConvolution> {};
struct FlipsOfImages : Improvement<struct FlipAsAnImage> {};
struct FlipsGathered : Improvement<struct FlipByGather> {};
struct MeansOfImages : Improvement<struct MeanAsAnImage> {};
struct ArgMaxesLast : Improvement<struct MoveArgMaxLast> {};
struct LongArgMaxesSplit : Improvement<struct SplitLongArgMax> {};
struct KnownGathersSliced : Improvement<struct GatherBySlices> {};
struct StridesFolded : Improvement<struct FoldStrideIntoChannels> {};
struct LargeWeightsSplit : Improvement<struct SplitLargeWeights> {};
struct LongLinearsSplit : Improvement<struct SplitLongLinear> {};
struct SoftmaxesUndivided : Improvement<struct LowerSoftmaxWithoutDivision> {};
struct CumSumsFirst : Safeguard<struct MoveCumSumFirst> {};
struct IntegerPadsJoined : Improvement<struct PadByCat> {};

// Legalizing

struct RootsOfZeroGuarded : Safeguard<struct DivideByRoot> {};
struct NanFoundInArgMax : Safeguard<struct FindNanInArgMax> {};
struct UpdatesInPlace : Improvement<struct LowerScatterToUpdateSlice> {};
struct Int64HasKernels : Safeguard<struct DecomposeInt64> {};
struct OperandsPacked : Improvement<struct PackOperands> {};
struct SlicesStartInside : Safeguard<struct PadBeforeSlices> {};
struct HalfPrecisionServes : Improvement<struct FitInHalfPrecision>, OnRequest {};
struct GpuFaultsAvoided : Improvement<struct AvoidGpuFaults> {};
struct SharedViewsCopied : Improvement<struct CopySharedViews> {};
struct GpuLimitsNoted : Improvement<struct NoteGpuFaults> {};
struct OutputsSeparate : Safeguard<struct SeparateOutputs> {
  static bool holds(const Graph& graph) {
    ValueMap<char> taken;
    return ranges::none_of(graph.output_values(),
                           [&](Value x) { return std::exchange(taken[x], 1) != 0 || x.node().is_leaf(); });
  }
};
struct ControlFlowOperandsCopied : Safeguard<struct CopyControlFlowOperands> {};
struct LateSizedOutputsCopied : Improvement<struct CopyLateSizedOutputs> {};

/// For a target's `needs`. ReplaceDTypes is told its dtypes at run time, so that is when this is checked.
template <DType dtype>
struct NoDType : Safeguard<ReplaceDTypes> {
  using family = DTypesReplaced;
  static constexpr std::string_view about = detail::facts(dtype).name;

  static bool holds(const Graph& graph) {
    const auto has_it = [](const Type& type) { return type.dtype == dtype; };
    return ranges::none_of(all_nodes(graph), [&](const Node* node) {
      return std::any_of(node->types().begin(), node->types().end(), has_it);
    });
  }
};

using Simplified = Set<ConstantsFolded, MovementSimplified, ArithmeticSimplified>;

/// Copies and views that were made on purpose, and that cleaning up would take for waste.
using CopiesMade =
    Set<OutputsSeparate, ControlFlowOperandsCopied, LateSizedOutputsCopied, GpuFaultsAvoided, SharedViewsCopied>;

/// These look at the quotients that the model wrote. Those inside a layer that is taken apart need not be exact.
using Refined = Set<MeansExact, RootsExact, QuotientsExact>;

/// Layers are recognised, with channels last, before they are given the shapes of a target.
using Optimized = Set<LayoutsChosen, PadsFolded, ReducedAxesDropped, ShufflesStacked, EmptyOperandsSkipped,
                      SmallerOperandsTransposed>;

/// An op that is taken apart later may still become one integer kernel.
using TypesAssigned = Gone<FakeQuantize>;

}  // namespace lowering

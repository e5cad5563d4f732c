// The one pipeline that all targets draw on. Each takes the passes that remove something it lacks.
#pragma once

#include "stock_quantization.hpp"
#include "tflite/older_kernels.hpp"

namespace lowering {

/// The stages of the stock pipeline. They are templates so that a program that does not use them does not compile them.
namespace detail::stock {

template <class Target>
auto simplify() {
  return sequence(FoldConstants{}, RemoveEmptyTensors{}, SimplifyMovement{}, SimplifyArithmetic{});
}

/// Other passes know only branches and loops among the ops with a body. A GPU would leave a loop to the CPU, and
/// calibrating would leave it in float.
template <class Target>
auto sequences(const LoweringOptions& options) {
  const bool avoids_loops = contains<Avoids<Target>, GpuFallback> || options.activations.has_value();
  return sequence(DecomposeNonzero{}, DecomposeNms{}, DecomposeRecurrent{},
                  together(LowerScanToLoop{avoids_loops}, UnrollScan{}));
}

/// They come after quantizing, so that their matrices stay in float, unless nothing may.
template <class Target>
auto fourier_rules(bool is_in_float) {
  return sequence(DecomposeRealFft{is_in_float}, DecomposeIrregularRealFft{{is_in_float}}, DecomposeInverseRealFft{},
                  DecomposeFft{});
}

/// From PyTorch's spelling to a plain one, in which patterns can be found.
template <class Target>
auto prepare(const LoweringOptions& options) {
  const List<DTypeReplacement> floats = replaced_floats(dtypes<Target>(), asks_for_rounding(options), options.narrows);
  RoundHalfCasts round_half_casts{{}};
  for (const DTypeReplacement& each : floats) round_half_casts.dtypes.push_back(each.from);
  return sequence(
      sequences<Target>(options), DecomposeAddTensor{}, DecomposeFill{}, LowerIndexChecks{index_checks_of<Target>()},
      FoldFloat64Constants{}, when(replaces(floats, DType::Float64) && !options.narrows, RefuseLossyFloat64{}),
      when(!options.activations, round_half_casts), ReplaceDTypes{floats},
      when(!options.activations, KeepIntegerWeights{}),
      together(simplify<Target>(), FoldQuantizeOps{}, SkipBroadcasts{}, SimplifyProducts{}, FoldGroupedHeads{},
               NarrowSafeSoftmax{}, SkipEmptyOperands{}),
      SimplifyCats{}, NoteFloatRounding{}, DecomposeQuantizeOps{}, MergeCommonSubexpressions{}, FuseDynamicRounding{},
      when(options.mask_value.has_value(), LegalizeCausalMaskValue{options.mask_value.value_or(0)}),
      together(RecomposeRmsNorm{}, RecomposeGelu{}, RecomposeHardSwish{}, RecomposeSoftmax{}), RecomposeAttention{},
      RecomposeRotaryEmbedding{}, ZeroRealBins{});
}

/// Only LiteRT's XNNPACK delegate has this limit, so a target that avoids it is meant for that delegate.
template <class Target>
inline constexpr bool counts_on_litert_xnnpack = contains<Avoids<Target>, CatBeyondXnnpack>;

/// Takes apart the layers that the target lacks, and puts channels last in those that it has.
/// No format has a norm on integers, so calibrating takes apart those that the target has, too.
template <class Target>
auto decompose(const LoweringOptions& options) {
  constexpr bool keeps_rms_norm = contains<typename Target::accepts, RmsNormComposite>;  // until it is wrapped
  const bool calibrates = options.activations.has_value();
  // XNNPACK would take a maximum of floats out of the middle of a mask, and so cut its own graph in two.
  const DType reduces_truths_in = counts_on_litert_xnnpack<Target> ? DType::Int32 : DType::Float32;
  return sequence(
      RecomposeNearestResize{}, DecomposeAttention{}, DecomposeRotaryEmbedding{}, WidenHalfStatistics{},
      when(!calibrates, DivideSumsForSteps{}), when(!calibrates, RefineRoots{}), when(!calibrates, RefineQuotients{}),
      DecomposeMaxPool1d{}, DecomposeMaxPool3d{}, DecomposeMaxPoolIndices{}, DecomposeMaxPool2d{},
      DecomposeAdaptiveAvgPool{}, DecomposeConv3d{}, LegalizePreDefinedLayoutOperators{}, DecomposeBatchNorm{},
      DecomposeLayerNorm{}, when(!calibrates, WrapGroupNormInComposite{}), DecomposeGroupNorm{},
      DecomposeInstanceNorm{}, when(calibrates, DecomposeInstanceNorm{}), only_if<!keeps_rms_norm>(DecomposeRmsNorm{}),
      when(calibrates, DecomposeRmsNorm{}), DecomposeVar{}, DecomposeCDist{}, DecomposeAny{reduces_truths_in},
      DecomposeExpM1{}, LowerPow2ToMul{}, DecomposePowScalar{}, DecomposeResize{}, DecomposeResizeBeyond<0>{},
      DecomposeResizeBeyond<2>{}, DecomposeResizeBeyond<8>{}, TransposeQuantizedSoftmax{calibrates});
}

template <class Target>
auto fuse_activations() {
  if constexpr (requires { typename Target::clamps_after; }) {
    return FuseActivationsInto<typename Target::clamps_after>{};
  } else {
    return FuseActivations{};
  }
}

/// Each of a quotient and a reciprocal is spelled by the other, so a target that lacks both can only refuse them.
template <class Target>
inline constexpr bool divides = contains<typename Target::accepts, Div> ||
                                contains<typename Target::accepts, Reciprocal> || !contains<Refuses<Target>, TheRest>;

template <class Target>
auto optimize(const LoweringOptions& options) {
  return sequence(
      together(simplify<Target>()), MergeCommonSubexpressions{},
      together(FoldIntoWeights{}, SimplifyMovement{}, SimplifyProducts{}, FoldConstants{}), fuse_activations<Target>(),
      FoldShuffles{}, ComputeOnlyReadRows{}, ChooseLayouts{},
      together(simplify<Target>(), LowerFreePermuteToReshape{}, DropReducedAxes{}, FoldPadIntoConvolution{},
               AbsorbTransposes{}, only_if<!contains<typename Target::accepts, Linear>>(TransposeSmallerOperand{}),
               StackOutermost{}),
      when(options.delegates && !asks_for_rounding(options), SplitWideDepthwise{}), MergeCommonSubexpressions{},
      quantize_weights<Target>(options));
}

/// Gives ops the shapes, ranks and windows that the target takes. These add little but movement, so scales carry
/// across.
template <class Target>
auto shape_rules() {
  constexpr TargetLimits limits = limits_of<Target>();
  static_assert(limits.rank >= 4 && limits.permute_rank >= 4, "no pass lowers a rank below 4; say so in why_not");
  static_assert(limits.stride >= 1 && limits.kernel >= 1 && limits.cat_parts >= 2, "a limit is too low for any op");
  return sequence(simplify<Target>(), LowerFreePermuteToReshape{}, DecomposeInnerSoftmax{}, DecomposeClamp{},
                  only_if<divides<Target>>(DecomposeDiv{}), DecomposeTransposeConvolution{},
                  DecomposeTransposeConvolutionWith<UnusualTransposeStride>{},
                  DecomposeTransposeConvolutionWith<TransposeWithGaps>{}, DecomposeGroupedConvolution{},
                  SplitLongLinear{}, FoldStrideIntoChannels{}, LowerLinearToConvolution{},
                  only_if<limits.kernel != TargetLimits::none>(SplitLongKernels{limits.kernel}), AddZeroBias{},
                  LimitStrides{}, for_limit<LimitStridesTo, limits.stride, LongStride::limit>(), MakePaddingExplicit{},
                  PadImageForLargeKernel{}, MakeStridesExact{}, RegularizeMatMul{}, RegularizeRmsNorm{},
                  FlipAsAnImage{}, FlipByGather{}, MeanAsAnImage{}, MoveArgMaxLast{}, MoveCumSumFirst{},
                  GatherBySlices{}, LowerGatherToRows{}, DecomposeSteppedSlice{}, DecomposeSliceOfSpacedRows{},
                  SplitLongCat{}, SplitCatIntoFives{}, for_limit<SplitCatAbove, limits.cat_parts, LongCat::limit>(),
                  FlattenLinear{}, KeepReducedAxes{}, LimitRank{}, LimitRankAboveSix{},
                  for_limit<LimitRankAbove, limits.rank, 4, 6>(), LimitPermuteRank<4>{}, LimitPermuteRank<5>{},
                  for_limit<LimitPermuteRank, limits.permute_rank, 4, 5>(), AlignRanks{});
}

/// Spells the float and plain integer ops that the target lacks in those that it has.
template <class Target>
auto arithmetic_rules() {
  return sequence(
      WidenNarrowArithmetic{}, DecomposeMeanDim{}, DecomposeSoftmax{}, DecomposeHardSwish{}, DecomposeFloatHardSwish{},
      DecomposeGelu{}, DecomposeErf{}, DecomposeLeakyRelu{}, DecomposePow{}, DecomposePowOfPositive{}, DecomposeNeg{},
      only_if<divides<Target>>(DecomposeReciprocal{}), DecomposeSqrt{}, DecomposeUnguardedRsqrt{}, DecomposeCeil{},
      DecomposeRound{}, DecomposeFloorDiv{}, DecomposeLess{}, DecomposeLessEqual{}, DecomposeNotEqual{},
      DecomposeLogicalNot{}, DecomposeLogicalOr{}, DecomposeIntegerWhere{}, DecomposeCast{}, DecomposeAmin{},
      DecomposeProd{}, DecomposeIntegerProd{}, DecomposeCumSum{}, DecomposeIntegerCumSum{}, DecomposeIntegerArgMax{},
      DecomposeTopK{},
      std::conditional_t<contains<Avoids<Target>, GeneralUpdateSlice>, LowerScatterToRowUpdate,
                         LowerScatterToUpdateSlice>{},
      DecomposeScatter{}, only_if<contains<typename Target::accepts, Scatter>>(DecomposeReducingScatter{}),
      ReduceOneAxisAtATime{}, WidenBoolMovement{}, WidenBoolGatherRows{}, DecomposeInt64{}, PackOperands{}, PadByCat{});
}

template <class Target>
auto sizes() {
  if constexpr (contains<typename Target::accepts, ShapeOf>) {
    return sequence(MaterializeSizes{});
  } else {
    return sequence(Refuse<SizeOps>{});
  }
}

template <class Target>
auto finish(const LoweringOptions& options) {
  return sequence(
      WrapRmsNormInComposite{}, PadBeforeSlices{}, sizes<Target>(),
      only_if<contains<typename Target::accepts, ShapeOf>>(when(options.checks, CheckInputSizes{})),
      MergeCommonSubexpressions{}, SettleChecks{},
      only_if<std::is_same_v<Without<Without<AvoidGpuFaults::emits, SameOps>, typename Target::accepts>, Set<>>>(
          AvoidGpuFaults{}),
      FitToGpu{}, NoteGpuFaults{}, NoteGpuFallbacks{},
      only_if<contains<typename Target::accepts, Slice>>(CopySharedViews{}), SeparateOutputs{}, CopyReadOutputs{},
      CopyControlFlowOperands{}, CopyLateSizedOutputs{},
      Refuse<Without<Set<ControlFlowOps, DataSizeOps, BitCast>, typename Target::accepts>, Refuses<Target>>{});
}

template <class Target>
auto passes(const LoweringOptions& options) {
  const DTypePolicy policy = dtypes<Target>();
  const bool needs_integers = options.require_integer || policy.integers_only;
  return needed_by<Target>(
      sequence(only_if<!contains<typename Target::accepts, DynamicLinear>>(
                   when(dynamic_choice(options).is_used, RefuseDynamicQuantization{policy.integers_only})),
               when(!options.checks, DropChecks{}), when(options.activations.has_value(), DropAssertionsOnFloats{}),
               RemoveDeadCode{}, ReadIndices{}, when(!contains<typename Target::accepts, ShapeOf>, RequireFixedSizes{}),
               prepare<Target>(options), when(needs_integers, together(fourier_rules<Target>(false))),
               decompose<Target>(options), optimize<Target>(options), when(!options.activations, FitInHalfPrecision{}),
               when(!options.narrows, RefuseLargeInt64{int64_room(policy)}), ReplaceDTypes{policy.integers},
               NarrowInt64{policy.computes_in_int64, contains<Avoids<Target>, Int64WithoutKernel>,
                           options.checks && index_checks_of<Target>().of_gathers},
               together(shape_rules<Target>()), quantize<Target>(options), DivideByRoot{}, FindNanInArgMax{},
               SplitLongSums{}, RefineLongCumSums{!replaces(policy.floats, DType::Float64)}, RestoreInfinities{},
               PadEmptyOperands<NeedsElements<Target>>{}, SpareOlderKernels{},
               together(fourier_rules<Target>(true), arithmetic_rules<Target>(), shape_rules<Target>()),
               finish<Target>(options)));
}

}  // namespace detail::stock

/// It ends a stock pipeline, so that a pass which is taken out is missed.
template <class Target>
struct StockPromises : Promises<decltype(detail::stock::passes<Target>({}))> {};

/// The passes that take an imported program to what `Target` accepts. Edit them, or hand them to lower().
template <class Target>
auto stock_passes(const LoweringOptions& options = {}) {
  return sequence(detail::stock::passes<Target>(options), StockPromises<Target>{});
}

/// stock_passes(), checked against all that a program may hold.
template <class Target>
Lowering stock_lowering(const LoweringOptions& options = {}) {
  return lower<ImportedOps, Target>(stock_passes<Target>(options));
}

}  // namespace lowering

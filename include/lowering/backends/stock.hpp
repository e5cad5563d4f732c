// The one pipeline that all targets draw on. Each takes the passes that remove something it lacks.
#pragma once

#include "../../passes/all.hpp"
#include "../pipeline/edit.hpp"
#include "../pipeline/lower.hpp"
#include "options.hpp"

namespace lowering {

/// What a target does about the dtypes that it lacks.
struct DTypePolicy {
  List<DTypeReplacement> floats = {};    ///< replaced first, so that decompositions compute in the new dtype
  List<DTypeReplacement> integers = {};  ///< replaced late, once constants have been folded exactly
  IntegerKernels kernels = {};           ///< for quantized tensors
  bool computes_in_int64 = true;
  bool integers_only = false;
};

/// The stages of the stock pipeline. They are templates so that a program that does not use them does not compile them.
namespace detail::stock {

template <class Target>
auto simplify() {
  return sequence(FoldConstants{}, RemoveEmptyTensors{}, SimplifyMovement{}, SimplifyArithmetic{});
}

/// From PyTorch's spelling to a plain one, in which patterns can be found.
template <class Target>
auto prepare(const LoweringOptions& options) {
  List<DTypeReplacement> floats = Target::dtypes().floats;
  if (options.activations || options.weights) floats.push_back({DType::Float16, DType::Float32});
  RoundHalfCasts round_half_casts{{}};
  for (const DTypeReplacement& each : floats) round_half_casts.dtypes.push_back(each.from);
  return sequence(RemoveDeadCode{}, DecomposeAddTensor{}, DecomposeFill{}, when(!options.activations, round_half_casts),
                  ReplaceDTypes{floats},
                  together(simplify<Target>(), FoldQuantizeOps{}, SkipBroadcasts{}, SimplifyProducts{},
                           NarrowSafeSoftmax{}, SkipEmptyOperands{}),
                  SimplifyCats{}, NoteFloatRounding{}, DecomposeQuantizeOps{}, MergeCommonSubexpressions{},
                  when(options.mask_value.has_value(), LegalizeCausalMaskValue{options.mask_value.value_or(0)}),
                  together(RecomposeRmsNorm{}, RecomposeGelu{}, RecomposeHardSwish{}, RecomposeSoftmax{}));
}

/// A target with the composite keeps the norm until it is wrapped, at the very end.
template <class Target>
auto decompose_rms_norm() {
  if constexpr (contains<typename Target::accepts, RmsNormComposite>) {
    return sequence();
  } else {
    return sequence(DecomposeRmsNorm{});
  }
}

/// Takes apart the layers that the target lacks, and puts channels last in those that it has.
/// No format has a norm on integers, so calibrating takes apart those that the target has, too.
template <class Target>
auto decompose(const LoweringOptions& options) {
  const bool calibrates = options.activations.has_value();
  return sequence(
      WidenHalfStatistics{}, when(!calibrates, DivideSumsForSteps{}), when(!calibrates, RefineRoots{}),
      when(!calibrates, RefineQuotients{}), DecomposeMaxPool1d{}, DecomposeMaxPool3d{}, DecomposeMaxPoolIndices{},
      DecomposeMaxPool2d{}, DecomposeAdaptiveAvgPool{}, DecomposeConv3d{}, LegalizePreDefinedLayoutOperators{},
      DecomposeBatchNorm{}, DecomposeLayerNorm{}, when(!calibrates, WrapGroupNormInComposite{}), DecomposeGroupNorm{},
      DecomposeInstanceNorm{}, when(calibrates, DecomposeInstanceNorm{}), decompose_rms_norm<Target>(),
      when(calibrates, DecomposeRmsNorm{}), DecomposeVar{}, DecomposeCDist{}, DecomposeAny{}, DecomposeExpM1{},
      LowerPow2ToMul{}, DecomposePowScalar{}, DecomposeResize{}, TransposeQuantizedSoftmax{calibrates});
}

template <class Target>
auto optimize(const LoweringOptions& options) {
  return sequence(together(simplify<Target>()), MergeCommonSubexpressions{},
                  together(FoldIntoWeights{}, SimplifyMovement{}, SimplifyProducts{}, FoldConstants{}),
                  FuseActivations{}, ChooseLayouts{},
                  together(simplify<Target>(), LowerFreePermuteToReshape{}, DropReducedAxes{}, FoldPadIntoConvolution{},
                           AbsorbTransposes{}, StackOutermost{}),
                  MergeCommonSubexpressions{},
                  when(options.weights.has_value(), QuantizeWeights{options.weights.value_or(DType::Int8)}),
                  when(options.weights.has_value(), CompactTables{}));
}

/// Gives ops the shapes, ranks and windows that the target takes. These add little but movement, so scales carry
/// across.
template <class Target>
auto shape_rules() {
  return sequence(simplify<Target>(), LowerFreePermuteToReshape{}, DecomposeInnerSoftmax{}, DecomposeClamp{},
                  DecomposeDiv{}, DecomposeTransposeConvolution{}, DecomposeGroupedConvolution{},
                  LowerLinearToConvolution{}, SplitLongKernels{}, AddZeroBias{}, LimitStrides{}, MakePaddingExplicit{},
                  PadImageForLargeKernel{}, MakeStridesExact{}, RegularizeMatMul{}, RegularizeRmsNorm{},
                  LowerGatherToRows{}, DecomposeSteppedSlice{}, SplitLongCat{}, FlattenLinear{}, KeepReducedAxes{},
                  LimitRank{}, LimitRankAboveSix{}, LimitPermuteRank<4>{}, LimitPermuteRank<5>{}, AlignRanks{});
}

template <class Target>
auto quantize(const LoweringOptions& options) {
  const DTypePolicy policy = Target::dtypes();
  const IntegerOptions integers{policy.kernels, options.activations.has_value(),
                                options.require_integer || policy.integers_only,
                                options.integer_ends || policy.integers_only};
  return sequence(when(options.activations.has_value(),
                       Calibrate{options.samples, options.activations.value_or(DType::Int8), integers.require_integer}),
                  AssignQuantizedTypes{integers}, LowerToIntegerArithmetic{}, SplitPerChannelDequantize{},
                  QuantizeThroughUInt8{});
}

/// Spells the float and plain integer ops that the target lacks in those that it has.
template <class Target>
auto arithmetic_rules() {
  return sequence(WidenNarrowArithmetic{}, DecomposeMeanDim{}, DecomposeSoftmax{}, DecomposeHardSwish{},
                  DecomposeFloatHardSwish{}, DecomposeGelu{}, DecomposeErf{}, DecomposeLeakyRelu{}, DecomposePow{},
                  DecomposeNeg{}, DecomposeReciprocal{}, DecomposeSqrt{}, DecomposeUnguardedRsqrt{}, DecomposeCeil{},
                  DecomposeRound{}, DecomposeFloorDiv{}, DecomposeLess{}, DecomposeLessEqual{}, DecomposeNotEqual{},
                  DecomposeLogicalNot{}, DecomposeLogicalOr{}, DecomposeIntegerWhere{}, DecomposeCast{},
                  DecomposeAmin{}, DecomposeProd{}, DecomposeIntegerProd{}, DecomposeCumSum{}, DecomposeIntegerArgMax{},
                  DecomposeTopK{}, LowerScatterToUpdateSlice{}, DecomposeScatter{}, ReduceOneAxisAtATime{},
                  WidenBoolMovement{}, WidenBoolGatherRows{}, DecomposeInt64{}, PackOperands{});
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
using RefusesMember = typename Target::refuses;

template <class Target>
auto finish() {
  return sequence(WrapRmsNormInComposite{}, PadBeforeSlices{}, sizes<Target>(), MergeCommonSubexpressions{},
                  SeparateOutputs{}, CopyReadOutputs{}, CopyControlFlowOperands{},
                  Refuse<Without<ControlFlowOps, typename Target::accepts>,
                         typename MemberOr<RefusesMember, Target, Set<>>::type>{});
}

}  // namespace detail::stock

/// The passes that take an imported program to what `Target` accepts. Edit them, or hand them to lower().
template <class Target>
auto stock_passes(const LoweringOptions& options = {}) {
  using namespace detail::stock;
  const DTypePolicy dtypes = Target::dtypes();
  return needed_by<Target>(
      sequence(when(!contains<typename Target::accepts, ShapeOf>, RequireFixedSizes{}), prepare<Target>(options),
               decompose<Target>(options), optimize<Target>(options), ReplaceDTypes{dtypes.integers},
               NarrowInt64{dtypes.computes_in_int64, contains<detail::Avoids<Target>, Int64WithoutKernel>},
               together(shape_rules<Target>()), quantize<Target>(options), DivideByRoot{}, FindNanInArgMax{},
               together(arithmetic_rules<Target>(), shape_rules<Target>()), finish<Target>()));
}

template <class Target>
Lowering stock_lowering(const LoweringOptions& options = {}) {
  return lower<SourceOps, Target>(stock_passes<Target>(options));
}

}  // namespace lowering

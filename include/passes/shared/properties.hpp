// The properties of the stock passes, and the passes that others want to follow.
#pragma once

#include <algorithm>
#include <lowering/pipeline/driver.hpp>
#include <range/v3/algorithm/none_of.hpp>

#include "../../ops/forms.hpp"

namespace lowering {

// Ran<> takes a pass by its name alone, so no pass has to include another.
struct Calibrate;
struct CalibrateToAccuracy;
struct ChooseLayouts;
struct CompactTables;
struct ComputeOnlyReadRows;
struct DecomposeNormsForIntegers;
struct DecomposeRmsNorm;
struct DivideSumsForSteps;
struct DropReducedAxes;
struct EqualizeChannels;
struct FoldConstants;
struct FoldGroupedHeads;
struct FoldIntoWeights;
struct FoldPadIntoConvolution;
struct FoldQuantizeOps;
struct FoldShuffles;
struct FuseActivations;
struct FuseDynamicRounding;
struct KeepIntegerWeights;
struct KeepNormsInRange;
struct LimitRank;
struct LookUpScaledRows;
struct LowerFreePermuteToReshape;
struct LowerScanToLoop;
struct LowerScatterToUpdateSlice;
struct MergeCommonSubexpressions;
struct ModerateMasks;
struct MultiplyByReciprocals;
struct NarrowSafeSoftmax;
struct PrescaleNorms;
struct QuantizeDynamically;
struct QuantizeWeights;
struct ReadIndices;
struct RecomposeGelu;
struct RecomposeHardSwish;
struct RecomposeRmsNorm;
struct RecomposeSoftmax;
struct RefineQuotients;
struct RefineRoots;
struct RemoveDeadCode;
struct ReplaceDTypes;
struct RoundHalfCasts;
struct RoundWeights;
struct SeparateOutputs;
struct SimplifyArithmetic;
struct SimplifyMovement;
struct SimplifyProducts;
struct SkipBroadcasts;
struct SkipEmptyOperands;
struct StackOutermost;
struct TransposeQuantizedSoftmax;
struct TransposeSmallerOperand;
struct WidenHalfStatistics;
struct WrapGroupNormInComposite;

/// No sum, norm or softmax computes in float16, where it could overflow.
struct WideStatistics {
  using established_by = WidenHalfStatistics;

  static bool holds(const Graph& graph) {
    return ranges::none_of(all_nodes(graph), [](const Node* node) {
      return HalfStatistics::matches(*node) && !detail::has_quantized_types(*node);
    });
  }
};

/// No output is also an input, a constant or another output.
struct OutputsSeparate {
  using established_by = SeparateOutputs;

  static bool holds(const Graph& graph) {
    ValueMap<char> taken;
    return ranges::none_of(graph.output_values(),
                           [&](Value x) { return std::exchange(taken[x], 1) != 0 || x.node().is_leaf(); });
  }
};

/// No tensor has this dtype. It is meant for a target's `needs`, and is checked once the pipeline has run, since
/// ReplaceDTypes learns its dtypes only then.
template <DType dtype>
struct NoDType {
  using established_by = ReplaceDTypes;
  using follows_from = HasRun<ReplaceDTypes>;
  static constexpr std::string_view about = detail::facts(dtype).name;

  static bool holds(const Graph& graph) {
    const auto has_it = [](const Type& type) { return type.dtype == dtype; };
    return ranges::none_of(all_nodes(graph), [&](const Node* node) {
      return std::any_of(node->types().begin(), node->types().end(), has_it);
    });
  }
};

/// The passes that take needless copies and views out of a graph. A pass that makes one on purpose is undone by them.
using CleanUps = Set<FoldConstants, SimplifyMovement, SimplifyArithmetic, MergeCommonSubexpressions>;

/// Constants are folded, and needless moves and arithmetic are gone.
using Simplified = Ran<FoldConstants, SimplifyMovement, SimplifyArithmetic>;

/// The model's own quotients and roots are exact. Those that appear when a layer is taken apart need not be.
using Refined = Ran<DivideSumsForSteps, RefineRoots, RefineQuotients>;

/// Layouts are chosen, and the moves that this left are folded away.
using Optimized = Ran<ChooseLayouts, FoldPadIntoConvolution, DropReducedAxes, StackOutermost, SkipEmptyOperands,
                      TransposeSmallerOperand>;

/// Tensors have their scales. An op that is taken apart only after that can still become one integer kernel.
using TypesAssigned = Gone<FakeQuantize>;

}  // namespace lowering

// The passes that fit a graph to what a target can run.
#pragma once

#include "keep_quotients_exact.hpp"
#include "keep_sums_accurate.hpp"
#include "legalize_causal_mask_value.hpp"
#include "legalize_dtypes.hpp"
#include "legalize_shapes.hpp"
#include "legalize_windows.hpp"
#include "limit_kernels.hpp"
#include "limit_permute_rank.hpp"
#include "limit_rank.hpp"
#include "limit_strides.hpp"
#include "materialize_sizes.hpp"
#include "move_arg_max_last.hpp"
#include "narrow_int64.hpp"
#include "pad_empty_operands.hpp"
#include "rank_nan_first.hpp"
#include "read_indices.hpp"
#include "refuse_large_int64.hpp"
#include "refuse_lossy_float64.hpp"
#include "refuse_what_is_lacking.hpp"
#include "replace_dtypes.hpp"
#include "retype.hpp"
#include "round_half_casts.hpp"
#include "separate_outputs.hpp"
#include "write_checks.hpp"
#include "zero_real_bins.hpp"

namespace lowering {

LOWERING_PASSES(AddZeroBias, AlignRanks, CheckInputSizes, DecomposeCast, DecomposeSteppedSlice, DivideSumsForSteps,
                DropAssertionsOnFloats, DropChecksOnRequest, FlattenLinear, KeepReducedAxes, LegalizeCausalMaskValue,
                LowerGatherToRows, LowerIndexChecks, MakePaddingExplicit, MakeStridesExact, MaterializeSizes,
                MoveArgMaxLast, NarrowInt64, RankNanFirst, ReadIndices, ReduceOneAxisAtATime, RefineLongCumSums,
                RefineQuotients, RefineRoots, RefuseLargeInt64, RefuseLossyFloat64, RegularizeMatMul, RegularizeRmsNorm,
                ReplaceFloats, ReplaceIntegers, RequireFixedSizes, RoundHalfCasts, SeparateOutputs, SettleChecks,
                SplitLongKernels, SplitLongSums, WidenBoolGatherRows, WidenBoolMovement, WidenHalfStatistics,
                WidenNarrowArithmetic, ZeroRealBins)

}  // namespace lowering

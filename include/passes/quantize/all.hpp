// The passes that round weights and activations.
#pragma once

#include "assign_quantized_types.hpp"
#include "calibrate.hpp"
#include "calibrate_to_accuracy.hpp"
#include "compact_tables.hpp"
#include "equalize_channels.hpp"
#include "fold_quantize_ops.hpp"
#include "fuse_dynamic_rounding.hpp"
#include "gather_zero_points.hpp"
#include "keep_integer_weights.hpp"
#include "legalize_conversions.hpp"
#include "lower_scaled_integers.hpp"
#include "lower_to_integer_arithmetic.hpp"
#include "lower_to_tables.hpp"
#include "make_layers_dynamic.hpp"
#include "moderate_masks.hpp"
#include "multiply_by_reciprocals.hpp"
#include "note_rounding_loss.hpp"
#include "prescale_norms.hpp"
#include "quantize_weights.hpp"
#include "round_weights.hpp"
#include "separate_elu_sides.hpp"
#include "symmetric_weights.hpp"

namespace lowering {

LOWERING_PASSES(AssignQuantizedTypes, Calibrate, CalibrateToAccuracy, CompactTables, DecomposeQuantizeOps,
                DecomposeScaledIntegers, EqualizeChannels, FoldQuantizeOps, FuseDynamicRounding, GatherZeroPoints,
                KeepIntegerWeights, LookUpScaledRows, LowerToIntegerArithmetic, MakeDynamicWeightsSymmetric,
                MakeLayersDynamic, ModerateMasks, MultiplyByReciprocals, NoteFloatRounding, NoteRoundingLoss,
                PrescaleNorms, QuantizeDynamically, QuantizeWeights, RefuseDynamicQuantization, RoundWeights,
                SeparateEluSides, SplitPerChannelDequantize)

}  // namespace lowering

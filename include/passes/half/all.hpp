// The passes for a target that says `computes_in_half`: its file has float32, which its device computes in float16.
#pragma once

#include "average_before_dividing.hpp"
#include "keep_masks_finite.hpp"
#include "keep_norms_in_range.hpp"
#include "keep_tiny_floors.hpp"
#include "reduce_angles.hpp"
#include "scale_down_large_values.hpp"
#include "split_extreme_factors.hpp"

namespace lowering {

LOWERING_PASSES(AverageBeforeDividing, KeepFloatNormsInRange, KeepMasksFinite, KeepNormsInRange, KeepTinyFloors,
                ReduceAngles, ScaleDownLargeValues, SplitExtremeFactors)

}  // namespace lowering

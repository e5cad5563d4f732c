#pragma once

#include "avoid_faults.hpp"
#include "filler_channels.hpp"
#include "infinite_logits.hpp"
#include "lowest_keys.hpp"
#include "misread_weights.hpp"
#include "negative_bases.hpp"

namespace lowering::gpu {

/// The quirks for a file that is meant for a CPU, but that an app may hand to the GPU.
using Faults =
    Set<LiftLowestKeys, KeepRowsFinite, RaiseMagnitudes, RespellMisreadWeights, AvoidGpuFaults, ClearFillerChannels>;

}  // namespace lowering::gpu

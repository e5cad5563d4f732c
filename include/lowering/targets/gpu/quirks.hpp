#pragma once

#include "avoid_faults.hpp"
#include "notes.hpp"

namespace lowering::gpu {

/// The quirks for a file that is meant for a CPU, but that an app may hand to the GPU.
using Faults = Set<AvoidGpuFaults, NoteGpuFaults>;

}  // namespace lowering::gpu

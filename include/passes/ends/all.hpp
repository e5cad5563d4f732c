// The passes that change a program's inputs and outputs.
#pragma once

#include "pad_to_bounds.hpp"
#include "take_noise_as_inputs.hpp"
#include "use_channels_last_ends.hpp"

namespace lowering {

LOWERING_PASSES(PadToBounds, RefuseDraws, TakeNoiseAsInputs, UseChannelsLastEnds)

}  // namespace lowering

// The passes that change a program's inputs and outputs.
#pragma once

#include "pad_to_bounds.hpp"
#include "rename_ends.hpp"
#include "take_image_as_bytes.hpp"
#include "take_noise_as_inputs.hpp"
#include "use_channels_last_ends.hpp"

namespace lowering {

LOWERING_PASSES(PadToBounds, RefuseDraws, RenameEnds, TakeImageAsBytes, TakeNoiseAsInputs, UseChannelsLastEnds)

}  // namespace lowering

// The passes that change a program's inputs and outputs.
#pragma once

#include "pad_to_bounds.hpp"
#include "use_channels_last_ends.hpp"

namespace lowering {

LOWERING_PASSES(PadToBounds, UseChannelsLastEnds)

}  // namespace lowering

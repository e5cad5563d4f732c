#pragma once

#include <lowering/support/ints.hpp>

namespace lowering {

/// A network takes (pixel - mean) / deviation, for pixels from 0 to 255. Both have one entry, or one for each channel.
struct PixelNormalization {
  Reals mean, deviation;
};

}  // namespace lowering

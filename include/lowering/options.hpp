// What a user can ask of the stock pipeline.
#pragma once

#include <optional>

namespace lowering {

struct LoweringOptions {
  std::optional<double> mask_value = {};  ///< see LegalizeCausalMaskValue
};

}  // namespace lowering

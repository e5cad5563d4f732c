// Targets that are nothing but one limit.
#pragma once

#include "../support.hpp"

namespace lowering {

template <Int highest>
struct UpToRank {
  static constexpr TargetLimits limits{.rank = highest};
};

}  // namespace lowering

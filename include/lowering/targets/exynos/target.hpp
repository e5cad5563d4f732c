#pragma once

#include <lowering/targets/litert/vendor_plugin.hpp>

#include "cumulative_sums.hpp"

namespace lowering {

/// The target `exynos`, for Samsung's LiteRT plugin.
struct Exynos : detail::Vendor {
  using accepts = Without<common, Neg, Round, LessEqual, LogicalNot, LogicalOr, TopK, UpdateSlice>;
  using quirks = Set<Vendor::quirks, MoveCumSumFirst>;

  /// Its builder for a pool drops the activation.
  using clamps_after = Set<Linear, NhwcConvolutions, Add>;
};

}  // namespace lowering

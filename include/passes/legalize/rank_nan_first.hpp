#pragma once

#include "../shared/nans.hpp"

namespace lowering {

/// PyTorch ranks NaN above every number. With a NaN in a row, a kernel may misplace the numbers too. So this ranks
/// keys that have none, and looks the values up.
struct RankNanFirst {
  using matches = AnyTopK;
  using emits = Set<SortKeyOps, OffsetOps, Gather, SameOps>;
  using prefers = TypesAssigned;
  static constexpr bool is_safeguard = true;

  /// The keys need the range of float32.
  static constexpr bool suits(const TargetTable& target) { return !target.computes_in_half; }

  Rewrite operator()(const Node& top, Builder<emits> b) const {
    const Value x = top.operand(0);
    if (!is_float(x.dtype()) || detail::is_never_nan(x)) return decline();
    const Value places = b.rebuild(top, top.operands().with(0, sort_keys(b, x)))[1];
    return Values{take_along(b, x, -1, places), places};
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// Transposes the searched axis to the end.
struct MoveArgMaxLast {
  using matches = Set<InnerArgMax>;
  using emits = Set<ArgMax, Permute>;
  using only_for = matches;
  using prefers = Ran<ChooseLayouts>;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<ArgMax> search, Builder<emits> b) const {
    return b.make<ArgMax>({move_axis(b, search->self, search->dim, -1), search->self.rank() - 1});
  }
};

}  // namespace lowering

#pragma once

#include "../../../passes/legalize/legalize_shapes.hpp"

namespace lowering {

/// LiteRT hands XNNPACK no more than five parts. Two rounds of copying cost less than leaving it, but not three.
struct CatBeyondXnnpack : Form<Cat> {
  static constexpr Int most = 5;
  static bool matches(Match<Cat> whole) {
    const Int parts = whole->tensors.length();
    return parts > most && parts <= most * most && is_float(whole.result().dtype());
  }
};

/// Joins five parts at a time, so that XNNPACK keeps the graph whole.
struct SplitCatIntoFives {
  using matches = Set<CatBeyondXnnpack>;
  using emits = Set<Cat>;
  static constexpr Stage stage = Stage::Shape;

  Value operator()(Match<Cat> whole, Builder<emits> b) const {
    return detail::joined_in_rounds(CatBeyondXnnpack::most, whole, b);
  }
};

LOWERING_PASSES(SplitCatIntoFives)

}  // namespace lowering

// The NPU has few gathers or none, but it has slices.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A gather whose indices are constants.
struct GatherOfKnownSlices : Form<Gather> {
  static bool matches(Match<Gather> picks) { return is_constant(picks->index) && !is_constant(picks->self); }
};

/// Each run of neighbouring indices becomes a slice.
struct GatherBySlices {
  using matches = Set<GatherOfKnownSlices>;
  using emits = Set<Slice, Cat, Reshape>;
  using prefers = Optimized;
  static constexpr Stage stage = Stage::Shape;
  static constexpr Int most_parts = 1024;

  Rewrite operator()(Match<Gather> picks, Builder<emits> b) const {
    const Tensor index = unquantized_data(picks->index)->load();
    const Int length = picks->self.size(picks->dim).fixed();
    Ints firsts, counts;
    for (Int i = 0; i < index.count(); ++i) {
      const Int place = detail::checked_index(index, i, length);
      if (firsts.empty() || firsts.back() + counts.back() != place) {
        firsts.push_back(place);
        counts.push_back(0);
      }
      ++counts.back();
    }
    if (firsts.empty() || firsts.length() > most_parts) return decline();
    Values parts;
    for (Int i = 0; i < firsts.length(); ++i) parts.push_back(slice(b, picks->self, picks->dim, firsts[i], counts[i]));
    return reshape(b, cat(b, parts, picks->dim), picks.result().shape());
  }
};

LOWERING_PASSES(GatherBySlices)

}  // namespace lowering

// Spells a move that an NPU lacks by moves that it has.
#pragma once

#include "../shared/scaled_moves.hpp"

namespace lowering {

/// A flip is a gather of known indices.
struct FlipByGather {
  using matches = Set<FlipWithoutKernel>;
  using emits = Set<Gather>;
  using only_for = matches;
  using establishes = Set<FlipsGathered>;

  Value operator()(Match<Flip> flip, Builder<emits> b) const {
    return gather(b, flip->self, flip->dim, iota(flip->self.size(flip->dim).fixed()).reversed());
  }
};

/// Each run of neighbouring indices becomes a slice.
struct GatherBySlices {
  using matches = Set<GatherOfKnownSlices>;
  using emits = Set<Slice, Cat, Reshape>;
  using only_for = matches;
  using establishes = Set<KnownGathersSliced>;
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

/// A pad is a concatenation with constants.
struct PadByCat {
  using matches = Set<IntegerPad>;
  using emits = Set<Cat>;
  using only_for = matches;
  using establishes = Set<IntegerPadsJoined>;
  static constexpr bool handles_quantized_types = true;

  Value operator()(Match<Pad> padded, Builder<emits> b) const { return detail::joined_with_borders(b, padded); }
};

}  // namespace lowering

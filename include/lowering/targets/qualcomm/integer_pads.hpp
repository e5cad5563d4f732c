#pragma once

#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// A pad that the plugin lacks: one of plain integers or bools, or of int16 with another value than zero.
struct IntegerPad : Form<Pad> {
  static bool matches(Match<Pad> padded) {
    return !is_float(padded->self.dtype()) || (padded->self.type().storage() == DType::Int16 && !padded->value.is(0));
  }
};

/// Spells it as a concatenation with constants.
struct PadByCat {
  using matches = Set<IntegerPad>;
  using emits = Set<Cat>;
  using prefers = TypesAssigned;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Legalize;

  Value operator()(Match<Pad> padded, Builder<emits> b) const { return detail::joined_with_borders(b, padded); }
};

LOWERING_PASSES(PadByCat)

}  // namespace lowering

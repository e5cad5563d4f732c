#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A linear layer whose sums could overflow the accumulator of Ethos-U.
struct LongLinear : Form<Linear> {
  static constexpr Int limit = 65536;

  static bool matches(Match<Linear> layer) { return layer->weight.size(1).in_example() > limit; }
};

/// Makes it the sum of two layers, each on half of the inputs.
struct SplitLongLinear {
  using matches = Set<LongLinear>;
  using emits = Set<Linear, Slice, Add, Clamp>;
  static constexpr Stage stage = Stage::Shape;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<Linear> layer, Builder<emits> b) const {
    const Int length = layer->weight.size(1).fixed(), half = length / 2;
    const auto part = [&](Int first, Int count, const OptionalValue& bias) {
      const Value input = slice(b, layer->input, layer->input.rank() - 1, first, count);
      return b.make<Linear>({input, slice(b, layer->weight, 1, first, count), bias});
    };
    const Value front = part(0, half, layer->bias);
    return clamp(b, add(b, front, part(half, length - half, {})), layer->bounds);
  }
};

LOWERING_PASSES(SplitLongLinear)

}  // namespace lowering

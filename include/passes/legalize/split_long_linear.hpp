// For an NPU whose accumulators cannot take all the terms of a linear layer.
#pragma once

#include "../common.hpp"

namespace lowering {

/// The sum of two layers, each on half of the inputs.
struct SplitLongLinear {
  using matches = Set<LongLinear>;
  using emits = Set<Linear, Slice, Add, Clamp>;
  using only_for = matches;
  using establishes = Set<LongLinearsSplit>;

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

}  // namespace lowering

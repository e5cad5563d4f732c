// Layers whose weights are, or become, integers.
#pragma once

#include <passes/quantize/quantize_weights.hpp>

#include "../support.hpp"

namespace lowering {

inline constexpr testing::Checks within_int8{.tolerance = 0.03}, within_int4{.tolerance = 0.2};

inline Graph rounded_by(const QuantizeDynamically& pass, const Example& g) {
  Graph graph = clone(g.graph());
  run(pass, graph);
  return graph;
}

}  // namespace lowering

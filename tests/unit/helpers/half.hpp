// For tests of the passes for half precision.
#pragma once

#include "../support.hpp"

namespace lowering {

/// Whether `graph` in float16 gives what the example does in float32, to a share of each output's largest magnitude.
inline bool bears_half(const Example& g, const Graph& graph, double tolerance = 0.01) {
  const Tensors wanted = g.evaluate(), got = g.evaluate(graph, FloatPrecision::Half);
  for (Int i = 0; i < wanted.length(); ++i) {
    double largest = 0;
    for (const double each : wanted[i].reals()) largest = std::max(largest, std::abs(each));
    for (Int k = 0; k < wanted[i].count(); ++k) {
      const bool is_same_nan = std::isnan(wanted[i].real(k)) && std::isnan(got[i].real(k));
      if (!is_same_nan && !(std::abs(got[i].real(k) - wanted[i].real(k)) <= tolerance * largest)) return false;
    }
  }
  return true;
}

/// Checks that the example goes wrong in float16 as it is, and not after the passes.
template <class Passes>
void check_mended_for_half(const Example& g, const Passes& passes) {
  CHECK_FALSE(bears_half(g, g.graph()));
  const testing::Outcome mended = g.run(passes);
  INFO(to_text(mended.graph(), true));
  CHECK(bears_half(g, mended.graph()));
}

}  // namespace lowering

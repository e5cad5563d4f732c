// Elementwise examples on the numbers where functions bend or jump.
#pragma once

#include "../support.hpp"

namespace lowering {

inline Reals corners() { return {-7, -3, -2.5, -1.5, -1, -0.5, -0.1, 0, 0.1, 0.5, 1, 1.5, 2.5, 3, 7}; }

template <class Op>
Example unary_on(const Reals& points = corners(), DType dtype = DType::Float32) {
  Example g;
  g.output(g.make<Op>({g.input_of({points.length()}, points, dtype)}));
  return g;
}

}  // namespace lowering

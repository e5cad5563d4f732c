// Random problems for the layout solver.
#pragma once

#include "../support.hpp"

namespace lowering {

/// Of an image with channels last.
inline Value shuffled(Example& g, Value x, Int groups) {
  const Shape parts = x.shape().with(3, groups) + Shape{floor_div(x.size(3), groups)};
  return reshape(g, transpose(g, reshape(g, x, parts)), x.shape());
}

}  // namespace lowering

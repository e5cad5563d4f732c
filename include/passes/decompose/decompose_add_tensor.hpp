#pragma once

#include "../common.hpp"

namespace lowering {

/// add(x, y, alpha)  becomes  x + y * alpha, with both cast to the promoted dtype.
struct DecomposeAddTensor {
  using removes = Set<AddTensor>;
  using emits = Set<Add, Mul, Cast>;

  Value operator()(Match<AddTensor> sum, Builder<emits> b) const {
    const DType dtype = sum.result().dtype();
    const Value self = cast(b, sum->self, dtype);
    return add(b, self, scale(b, cast(b, sum->other, dtype), sum->alpha));
  }
};

}  // namespace lowering

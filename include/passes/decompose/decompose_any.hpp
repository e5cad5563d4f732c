#pragma once

#include "../common.hpp"

namespace lowering {

/// any(x)  becomes  max(x != 0) > 0.
struct DecomposeAny {
  using removes = Set<Any>;
  using emits = Set<NotEqual, Greater, Amax, Cast, Expand, Reshape>;
  using prefers = Ran<NarrowSafeSoftmax>;
  DType numbers = DType::Float32;  ///< to take the maximum of; every runtime can reduce these

  Value operator()(Match<Any> any, Builder<emits> b) const {
    const Type& type = any.result().type();
    if (any->self.shape().contains(0)) return full(b, type.shape, false, type.dtype);
    const Value is_set = any->self.dtype() == DType::Bool ? any->self : not_equal(b, any->self, 0);
    const Ints axes = Any::axes(*any);
    if (axes.empty()) return cast(b, is_set, type.dtype);
    return cast(b, greater(b, reduce<Amax>(b, cast(b, is_set, numbers), axes, any->keepdim), 0), type.dtype);
  }
};

}  // namespace lowering

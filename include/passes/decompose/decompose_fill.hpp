#pragma once

#include "../common.hpp"

namespace lowering {

/// fill(x, value)  becomes a constant of x's dtype. A large or dynamic one stays a single number, expanded at run time.
struct DecomposeFill {
  using removes = Set<Fill>;
  using emits = Set<Expand, Reshape>;

  Value operator()(Match<Fill> fill, Builder<emits> b) const {
    const Type& type = fill.result().type();
    if (!is_fixed(type.shape) || element_count(type.shape).fixed() > detail::small_constant)
      return full(b, type.shape, fill->value, type.dtype);
    return b.constant(LazyTensor(Tensor::of_scalar(fill->value, type.dtype)).expanded(fixed(type.shape)));
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// mean(x)  becomes  sum(x) * (1 / N). Never a pool, which would need channels last, and so transposes.
struct DecomposeMeanDim {
  using removes = Set<MeanDim>;
  using emits = Set<Sum, Mul, Div, SizeValue>;
  using needs = Set<WideStatistics>;
  using prefers = TypesAssigned;

  Value operator()(Match<MeanDim> mean, Builder<emits> b) const {
    const Size count = element_count(mean->self.shape().picked(mean->dim));
    const Value total = reduce<Sum>(b, mean->self, mean->dim, mean->keepdim);
    if (!count.is_fixed()) return div(b, total, number(b, count, total.dtype()));
    return scale(b, total, 1 / static_cast<double>(count.fixed()));
  }
};

}  // namespace lowering

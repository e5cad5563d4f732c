#pragma once

#include "../common.hpp"

namespace lowering {

/// var(x)  becomes  mean((x - mean(x)) ** 2) * N / (N - correction). Two passes, since one cancels badly.
struct DecomposeVar {
  using removes = Set<Var>;
  using emits = Set<MeanDim, Sub, Mul, Div, Maximum, SizeValue>;
  using needs = Set<WideStatistics>;
  using prefers = Refined;

  Value operator()(Match<Var> variance, Builder<emits> b) const {
    const Value x = variance->self;
    const Value centred = sub(b, x, reduce<MeanDim>(b, x, variance->dim));
    const Value biased = reduce<MeanDim>(b, mul(b, centred, centred), variance->dim, variance->keepdim);
    if (variance->correction == 0) return biased;

    const Size count = element_count(x.shape().picked(variance->dim));
    if (count.is_fixed()) {
      const auto n = static_cast<double>(count.fixed());
      return mul(b, biased, n / std::max(n - variance->correction, 0.0));
    }
    const Value n = number(b, count, x.dtype());
    return mul(b, biased, div(b, n, maximum(b, sub(b, n, variance->correction), 0)));
  }
};

}  // namespace lowering

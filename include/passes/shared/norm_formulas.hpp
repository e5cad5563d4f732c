// What norms compute, in means and arithmetic.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

using NormOps = Set<MeanDim, Add, Sub, Mul, Rsqrt, Reshape, Cast>;

inline Value divided_by_rms(Builder<NormOps> b, Value x, const Ints& axes, double eps) {
  return mul(b, x, b.make<Rsqrt>({add(b, reduce<MeanDim>(b, mul(b, x, x), axes), eps)}));
}

inline Value standardize(Builder<NormOps> b, Value x, const Ints& axes, double eps) {
  return divided_by_rms(b, sub(b, x, reduce<MeanDim>(b, x, axes)), axes, eps);
}

/// The parameters run along `axis`, or, without one, along the trailing axes.
inline Value scale_and_shift(Builder<NormOps> b, Value x, const OptionalValue& weight, const OptionalValue& bias,
                             std::optional<Int> axis = {}) {
  const auto fitted = [&](Value parameter) {
    return cast(b, axis ? along_axis(b, parameter, *axis, x.rank()) : parameter, x.dtype());
  };
  const Value scaled = weight ? mul(b, x, fitted(*weight)) : x;
  return bias ? add(b, scaled, fitted(*bias)) : scaled;
}

}  // namespace lowering::detail

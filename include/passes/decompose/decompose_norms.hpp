// Norms become means and arithmetic.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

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

}  // namespace detail

/// One multiplication and one addition, by constants that fold, and then go into the layer before.
struct DecomposeBatchNorm {
  using removes = Set<BatchNorm>;
  using emits = detail::NormOps;

  Value operator()(Match<BatchNorm> norm, Builder<emits> b) const {
    const auto wide = [&](Value parameter) { return cast(b, parameter, promote(norm->input.dtype(), DType::Float32)); };
    Value gain = b.make<Rsqrt>({add(b, wide(norm->running_var), norm->eps)});
    if (norm->weight) gain = mul(b, gain, wide(*norm->weight));
    const Value moved_mean = mul(b, wide(norm->running_mean), gain);
    const Value shift = sub(b, norm->bias ? Operand(wide(*norm->bias)) : Operand(0), moved_mean);
    return detail::scale_and_shift(b, norm->input, gain, shift, 1);
  }
};

struct DecomposeLayerNorm {
  using removes = Set<LayerNorm>;
  using emits = detail::NormOps;

  Value operator()(Match<LayerNorm> norm, Builder<emits> b) const {
    const Value normal = detail::standardize(b, norm->input, iota(-norm->normalized_shape.length(), 0), norm->eps);
    return detail::scale_and_shift(b, normal, norm->weight, norm->bias);
  }
};

struct DecomposeRmsNorm {
  using removes = Set<RmsNorm>;
  using emits = detail::NormOps;

  Value operator()(Match<RmsNorm> norm, Builder<emits> b) const {
    const Value normal =
        detail::divided_by_rms(b, norm->input, iota(-norm->normalized_shape.length(), 0), norm->epsilon());
    return detail::scale_and_shift(b, normal, norm->weight, {});
  }
};

/// The channel axis is split but the others stay apart, so that the result works in any layout.
struct DecomposeGroupNorm {
  using removes = Set<GroupNorm>;
  using emits = detail::NormOps;

  Value operator()(Match<GroupNorm> norm, Builder<emits> b) const {
    const Shape& shape = norm->input.shape();
    const Value groups =
        reshape(b, norm->input, shape.with(1, floor_div(shape[1], norm->num_groups)).inserting(1, norm->num_groups));
    const Value normal = detail::standardize(b, groups, iota(2, groups.rank()), norm->eps);
    return detail::scale_and_shift(b, reshape(b, normal, shape), norm->weight, norm->bias, 1);
  }
};

struct DecomposeInstanceNorm {
  using removes = Set<NhwcInstanceNorm>;
  using emits = detail::NormOps;

  Value operator()(Match<NhwcInstanceNorm> norm, Builder<emits> b) const {
    return detail::scale_and_shift(b, detail::standardize(b, norm->input, {1, 2}, norm->eps), norm->weight, norm->bias);
  }
};

}  // namespace lowering

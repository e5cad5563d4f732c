// Weights that are integers and scales, and the layers that read them as they are.
//
// In all of them, the integers fall into runs of equal length, and each run has one scale. A run is a row of a matrix,
// or a block of one.
#pragma once

#include "convolution.hpp"
#include "quantization.hpp"

namespace lowering {

namespace detail {

inline void require_scaled_integers(Value integers, Value scales) {
  require(integers.dtype() == DType::Int8 || integers.dtype() == DType::Int4,
          {"the integers of a weight are int8 or int4, not ", integers.dtype()});
  require_float(scales);
  require_rank(scales, 1, 1);
  require(is_fixed(integers.shape()) && is_fixed(scales.shape()) && integers.rank() > 0, {"a weight has fixed sizes"});
  const Int count = element_count(integers.shape()).fixed(), runs = scales.size(0).fixed();
  require(runs > 0 && count > 0 && count % runs == 0, {runs, " scales do not fit integers of ", integers.shape()});
}

/// How many integers share a scale.
inline Int run_length(Value integers, Value scales) {
  return element_count(integers.shape()).fixed() / scales.size(0).fixed();
}

inline Tensor times_scales(const Tensor& integers, const Tensor& scales, const Tensor* zero_points = nullptr) {
  Tensor reals(DType::Float32, integers.shape());
  const Int length = integers.count() / scales.count();
  for (Int i = 0; i < reals.count(); ++i) {
    const double zero = zero_points != nullptr ? zero_points->real(i / length) : 0;
    reals.set_real(i, (integers.real(i) - zero) * scales.real(i / length));
  }
  return reals;
}

/// Each run of `length` elements, rounded to 256 steps between its own extremes.
inline Tensor rounded_by_own_range(Tensor x, Int length) {
  for (Int first = 0; first < x.count(); first += length) {
    Range range{0, 0};
    for (Int i = first; i < first + length; ++i)
      range = {std::min(range.low, x.real(i)), std::max(range.high, x.real(i))};
    const double step = (range.high - range.low) / 255;
    for (Int i = first; i < first + length && step > 0; ++i) x.set_real(i, std::nearbyint(x.real(i) / step) * step);
  }
  return x;
}

inline void require_dynamic_layer(Value input, Value weight, Value scales, const OptionalValue& bias) {
  require(input.dtype() == DType::Float32, {"its input must be float32, not ", input.dtype()});
  require_scaled_integers(weight, scales);
  require(scales.size(0).fixed() % weight.size(0).fixed() == 0, {"each output needs scales of its own"});
  if (bias) require_same_dtype(input, *bias);
  require_shape(bias, {weight.size(0)}, "bias");
}

}  // namespace detail

/// The integers of a weight, and a scale for each row or for each block of a row.
struct ScaledIntegersArgs {
  Value integers, scales;
  OptionalValue zero_points = {};  ///< int8, one for each scale
};

/// A weight's real numbers, in float32. It is never folded, so the file keeps the integers.
struct ScaledIntegers {
  using Args = ScaledIntegersArgs;

  static Type infer(const Args& args) {
    detail::require_scaled_integers(args.integers, args.scales);
    detail::require_shape(args.zero_points, args.scales.shape(), "zero_points");
    return {DType::Float32, args.integers.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::times_scales(e[args.integers], e[args.scales], args.zero_points ? &e[*args.zero_points] : nullptr);
  }
};

/// A linear layer whose weight is given as integers and their scales.
struct DynamicLinearArgs {
  Value input;
  Value weight;  ///< integers, [outputs, inputs]
  Value scales;
  OptionalValue bias = {};
  Range bounds = {};  ///< a fused activation
};

/// A linear layer that rounds each row of its input to int8 as it runs, and multiplies integers.
struct DynamicLinear {
  using Args = DynamicLinearArgs;
  static constexpr Layout layout = Layout::LastAxis;

  static Type infer(const Args& args) {
    detail::require_rank(args.input, 1, limits::rank);
    detail::require_dynamic_layer(args.input, args.weight, args.scales, args.bias);
    detail::require_shape(args.weight, {args.weight.size(0), args.input.size(-1)}, "weight");
    return {DType::Float32, args.input.shape().with(args.input.rank() - 1, args.weight.size(0))};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor weight = detail::times_scales(e[args.weight], e[args.scales]);
    const Int n = weight.shape()[0], k = weight.shape()[1];
    const Tensor x = detail::rounded_by_own_range(e[args.input], k);
    Tensor result = e.result();
    detail::multiply_rows({x, 0, x.count() / k, k}, {weight, 0, n, k}, result, 0, n);
    return detail::finish(std::move(result), args.bias, args.bounds, e);
  }
};

/// A convolution whose weight is given as integers and their scales.
struct DynamicConv2dArgs {
  Value input;
  Value weight;  ///< int8, OHWI
  Value scales;  ///< one for each output channel
  OptionalValue bias = {};
  Ints stride = {1, 1};
  Ints padding = {0, 0, 0, 0};  ///< top, bottom, left, right
  Ints dilation = {1, 1};
  Range bounds = {};  ///< a fused activation

  Window window() const { return NhwcConv2dArgs{input, weight, bias, stride, padding, dilation}.window(); }
};

/// A convolution with channels last and one group, which rounds each image to int8 as it runs.
struct DynamicConv2d {
  using Args = DynamicConv2dArgs;

  static Type infer(const Args& args) {
    for (const Value x : {args.input, args.weight}) detail::require_rank(x, 4, 4);
    detail::require_dynamic_layer(args.input, args.weight, args.scales, args.bias);
    detail::require_shape(args.weight, args.weight.shape().with(3, args.input.size(3)), "weight");
    detail::require_shape(args.scales, {args.weight.size(0)}, "scales");
    return {DType::Float32, detail::slid(args.input.shape(), 1, args.window()).with(3, args.weight.size(0))};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor x = detail::rounded_by_own_range(e[args.input], product(e[args.input].shape().from(1)));
    const Tensor weight = detail::times_scales(e[args.weight], e[args.scales]);
    return detail::finish(detail::convolve(x, weight, args.window(), 1), args.bias, args.bounds, e);
  }
};

/// A table of integers with their scales, and the indices of the rows to pick.
struct LookUpRowsArgs {
  Value table;  ///< integers, [rows, columns]
  Value scales;
  Value index;  ///< int32, of rank 1
};

/// Rows of a table of integers, as real numbers. The other rows are not read.
struct LookUpRows {
  using Args = LookUpRowsArgs;

  static Type infer(const Args& args) {
    detail::require_scaled_integers(args.table, args.scales);
    detail::require_rank(args.table, 2, 2);
    require(args.scales.size(0).fixed() % args.table.size(0).fixed() == 0, {"each row needs scales of its own"});
    require(args.index.dtype() == DType::Int32 && args.index.rank() == 1, {"its index is a vector of int32"});
    return {DType::Float32, {args.index.size(0), args.table.size(1)}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor &table = e[args.table], &scales = e[args.scales];
    const Int width = table.shape()[1], length = detail::run_length(args.table, args.scales);
    Tensor result = e.result();
    for (Int i = 0; i < result.count(); ++i) {
      const Int cell = detail::checked_index(e[args.index], i / width, table.shape()[0]) * width + i % width;
      result.set_real(i, table.real(cell) * scales.real(cell / length));
    }
    return result;
  }
};

/// What a runtime needs for dynamic quantization.
using IntegerWeightOps = Set<DynamicLinear, DynamicConv2d, LookUpRows>;

}  // namespace lowering

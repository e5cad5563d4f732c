// The quantize and dequantize ops of PyTorch's PT2E flow.
#pragma once

#include "indexing.hpp"

namespace lowering {

namespace detail {

/// The one scale of a value that is quantized by tensor.
inline double scale_of(Value x) { return x.type().quantization->scales[0]; }

/// Which scale and zero point element `i` of a tensor of `shape` has.
class ScaleIndex {
 public:
  ScaleIndex(const Quantization& q, const Ints& shape) : block_(q.block_size) {
    if (q.per_tensor()) return;
    inner_ = product(shape.from(q.axis + 1));
    length_ = shape[q.axis];
  }
  Int operator()(Int i) const { return length_ == 1 ? 0 : i / inner_ % length_ / block_; }

 private:
  Int inner_ = 1, length_ = 1, block_;
};

inline Range range_of(DType dtype) { return {lowest_of(dtype), highest_of(dtype)}; }

/// Up to 16 bits, it multiplies by the reciprocal in float32, as PyTorch does. `fractions` add to the zero points.
inline Tensor quantized(const Tensor& x, const Quantization& q, Range limits, const Reals& fractions = {}) {
  const ScaleIndex pair_of(q, x.shape());
  Tensor stored(q.storage, x.shape());
  for (Int i = 0; i < x.count(); ++i) {
    const Int pair = pair_of(i);
    const double exact = x.real(i) / q.scales[pair];
    const double steps = std::nearbyint(
        bits_of(q.storage) > 16 ? exact : static_cast<float>(x.real(i)) * static_cast<float>(1 / q.scales[pair]));
    const double zero = static_cast<double>(q.zero_points[pair]) + (fractions.empty() ? 0 : fractions[pair]);
    stored.set_real(i, std::clamp(steps + zero, limits.low, limits.high));
  }
  return stored;
}

inline Tensor dequantized(const Tensor& stored, const Quantization& q, DType dtype = DType::Float32,
                          const Reals& fractions = {}) {
  const ScaleIndex pair_of(q, stored.shape());
  Tensor x(dtype, stored.shape());
  for (Int i = 0; i < x.count(); ++i) {
    const Int pair = pair_of(i);
    const double zero = static_cast<double>(q.zero_points[pair]) + (fractions.empty() ? 0 : fractions[pair]);
    x.set_real(i, (stored.real(i) - zero) * q.scales[pair]);
  }
  return x;
}

/// The nearest real numbers that `q` can hold.
inline Tensor snapped(Tensor x, const Quantization& q) {
  if (!q.per_tensor() || bits_of(q.storage) > 16 || x.dtype() != DType::Float32)
    return dequantized(quantized(x, q, range_of(q.storage)), q, x.dtype());
  // The same for activations, in one quick loop.
  constexpr double shifter = 0x1.8p52;  // a sum with it has no fraction
  const double scale = q.scales[0], zero = static_cast<double>(q.zero_points[0]);
  const double low = lowest_of(q.storage) - zero, high = highest_of(q.storage) - zero;
  const auto inverse = static_cast<float>(1 / scale);
  for (Int *cell = x.cells(), *end = cell + x.count(); cell != end; ++cell) {
    const double steps = static_cast<float>(std::bit_cast<double>(*cell)) * inverse;
    const double nearest = std::isnan(steps) ? -zero : std::min(std::max(steps, low), high) + shifter - shifter;
    *cell = std::bit_cast<Int>(static_cast<double>(static_cast<float>(nearest * scale)));
  }
  return x;
}

inline void require_scale(double scale) {
  require(std::isfinite(scale) && scale > 0,
          {"a scale of ", scale, " cannot be used: it must be finite and above zero"});
}

inline Range quantization_limits(Int quant_min, Int quant_max, DType dtype) {
  const Range limits{static_cast<double>(quant_min), static_cast<double>(quant_max)};
  const bool fits = is_integer(dtype) && lowest_of(dtype) <= limits.low && limits.low <= limits.high &&
                    limits.high <= highest_of(dtype);
  require(fits, {"the range ", quant_min, " to ", quant_max, " does not fit ", dtype});
  return limits;
}

}  // namespace detail

/// Integers, with one scale and one zero point.
struct DequantizePerTensorArgs {
  Value input;
  double scale;
  Int zero_point, quant_min, quant_max;
  DType dtype;  ///< of the integers
  std::optional<DType> out_dtype = {};

  Quantization quantization() const { return {dtype, {scale}, {zero_point}}; }
  Range limits() const { return detail::quantization_limits(quant_min, quant_max, dtype); }
};

/// Floats, with one scale and one zero point, and the range of the integers.
using QuantizePerTensorArgs = DequantizePerTensorArgs;

/// Floats to integers, with one scale.
struct QuantizePerTensor {
  using Args = QuantizePerTensorArgs;

  static Type infer(const Args& args) {
    detail::require_float(args.input);
    detail::require_scale(args.scale);
    args.limits();
    return {args.dtype, args.input.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::quantized(e[args.input], args.quantization(), args.limits());
  }
};

/// Integers to floats, with one scale.
struct DequantizePerTensor {
  using Args = DequantizePerTensorArgs;

  static Type infer(const Args& args) {
    detail::require_scale(args.scale);
    require(args.input.dtype() == args.dtype && is_integer(args.dtype),
            {"it was told ", args.dtype, ", but given ", args.input.dtype()});
    return {args.out_dtype.value_or(DType::Float32), args.input.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::dequantized(e[args.input], args.quantization(), args.out_dtype.value_or(DType::Float32));
  }
};

/// Integers, with a scale and a zero point for each index of an axis.
struct DequantizePerChannelArgs {
  Value input, scales;
  OptionalValue zero_points;
  Int axis, quant_min, quant_max;
  DType dtype;  ///< of the integers
  std::optional<DType> out_dtype = {};

  Range limits() const { return detail::quantization_limits(quant_min, quant_max, dtype); }
};

/// Floats, with a scale and a zero point for each index of an axis.
using QuantizePerChannelArgs = DequantizePerChannelArgs;

namespace detail {

struct PerChannel {
  using Args = DequantizePerChannelArgs;

  static void normalize(Args& args) {
    require_rank(args.input, 1, limits::rank);
    args.axis = wrap_axis(args.axis, args.input.rank());
    args.limits();
    require_shape(args.scales, {args.input.size(args.axis)}, "scales");
    require_shape(args.zero_points, args.scales.shape(), "zero_points");
  }

  /// What the zero points have beyond the whole numbers that a Quantization holds. Empty if they have nothing.
  static Reals fractions(const Args& args, detail::Callback<Tensor(Value)> read) {
    Reals rests = args.zero_points ? read(*args.zero_points).reals() : Reals{};
    for (double& each : rests) each -= std::trunc(each);
    return std::all_of(rests.begin(), rests.end(), [](double each) { return each == 0; }) ? Reals{} : rests;
  }

  /// `read` gives the tensor of an operand.
  static Quantization quantization(const Args& args, detail::Callback<Tensor(Value)> read) {
    const Reals scales = read(args.scales).reals();
    for (const double scale : scales) require_scale(scale);
    return {args.dtype, scales,
            args.zero_points ? integers_of(read(*args.zero_points)) : Ints::filled(scales.length(), 0), args.axis};
  }
};

}  // namespace detail

/// Floats to integers, with a scale for each index of an axis.
struct QuantizePerChannel : detail::PerChannel {
  static Type infer(const Args& args) { return {args.dtype, detail::float_like(args.input).shape}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const auto read = [&](Value x) { return e[x]; };
    return detail::quantized(e[args.input], quantization(args, read), args.limits(), fractions(args, read));
  }
};

/// Integers to floats, with a scale for each index of an axis.
struct DequantizePerChannel : detail::PerChannel {
  static Type infer(const Args& args) {
    require(args.input.dtype() == args.dtype, {"it was told ", args.dtype, ", but given ", args.input.dtype()});
    return {args.out_dtype.value_or(DType::Float32), args.input.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const auto read = [&](Value x) { return e[x]; };
    return detail::dequantized(e[args.input], quantization(args, read), args.out_dtype.value_or(DType::Float32),
                               fractions(args, read));
  }
};

/// The ops in which PT2E writes a quantized program.
using QuantizationOps = Set<QuantizePerTensor, DequantizePerTensor, QuantizePerChannel, DequantizePerChannel>;

}  // namespace lowering

// Norms, and softmax.
#pragma once

#include "reduction.hpp"

namespace lowering {

namespace detail {

/// Gives each run of `length` elements a mean square of 1, about its mean if `centred`. The result is float64.
inline Tensor standardized(const Tensor& x, Int length, double eps, bool centred) {
  Tensor result = x.cast(DType::Float64);
  if (x.count() == 0) return result;
  const Tensor rows = x.reshaped({x.count() / length, length});
  const Tensor means = centred ? row_means(rows) : Tensor(DType::Float64, {rows.shape()[0]});
  const Tensor spreads = row_spreads(rows, means);
  for (Int i = 0; i < x.count(); ++i) {
    const double variance = spreads.real(i / length) / static_cast<double>(length);
    result.set_real(i, (x.real(i) - means.real(i / length)) / std::sqrt(variance + eps));
  }
  return result;
}

/// x * weight + bias as the result, where each of their elements serves `repeat` neighbours.
inline Tensor affine(Tensor x, const OptionalValue& weight, const OptionalValue& bias, Int repeat,
                     const Evaluation& e) {
  const Reals gains = weight ? e[*weight].reals() : Reals{1};
  const Reals offsets = bias ? e[*bias].reals() : Reals{0};
  for (Int i = 0; i < x.count(); ++i)
    x.set_real(i, x.real(i) * gains[i / repeat % gains.length()] + offsets[i / repeat % offsets.length()]);
  return as_result(x, e);
}

inline Type norm_type(Value x, const OptionalValue& weight, const OptionalValue& bias, const Shape& parameters) {
  require_shape(weight, parameters, "weight");
  require_shape(bias, parameters, "bias");
  return float_like(x);
}

inline Type channel_norm_type(Value x, const OptionalValue& weight, const OptionalValue& bias) {
  require_rank(x, 2, limits::rank);
  return norm_type(x, weight, bias, {x.size(1)});
}

inline Type trailing_norm_type(Value x, const OptionalValue& weight, const OptionalValue& bias,
                               const Shape& normalized) {
  require_rank(x, normalized.length(), limits::rank);
  require(!normalized.empty() && equal_in_example(x.shape().last(normalized.length()), normalized),
          {x.shape(), " does not end in ", normalized});
  return norm_type(x, weight, bias, normalized);
}

}  // namespace detail

/// PyTorch's arguments of `batch_norm`, which is imported for inference only.
struct BatchNormArgs {
  Value input;
  OptionalValue weight, bias;
  Value running_mean, running_var;
  double eps = 1e-5;
};

/// Normalizes each channel with its running statistics, as in eval mode.
struct BatchNorm {
  using Args = BatchNormArgs;

  static Type infer(const Args& args) {
    detail::channel_norm_type(args.input, args.running_mean, args.running_var);
    return detail::channel_norm_type(args.input, args.weight, args.bias);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor x = e[args.input].cast(DType::Float64);
    const Reals means = e[args.running_mean].reals();
    const Reals variances = e[args.running_var].reals();
    const Int plane = product(x.shape().from(2));
    for (Int i = 0; i < x.count(); ++i) {
      const Int channel = i / plane % means.length();
      x.set_real(i, (x.real(i) - means[channel]) / std::sqrt(variances[channel] + args.eps));
    }
    return detail::affine(x, args.weight, args.bias, plane, e);
  }
};

/// PyTorch's arguments of `layer_norm`.
struct LayerNormArgs {
  Value input;
  Shape normalized_shape;
  OptionalValue weight = {}, bias = {};
  double eps = 1e-5;
};

/// Brings the last axes to mean 0 and variance 1, and then scales and shifts them.
struct LayerNorm {
  using Args = LayerNormArgs;

  static Type infer(const Args& args) {
    return detail::trailing_norm_type(args.input, args.weight, args.bias, args.normalized_shape);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Int length = product(e.sizes(args.normalized_shape));
    return detail::affine(detail::standardized(e[args.input], length, args.eps, true), args.weight, args.bias, 1, e);
  }
};

/// PyTorch's arguments of `rms_norm`.
struct RmsNormArgs {
  Value input;
  Shape normalized_shape;
  OptionalValue weight = {};
  std::optional<double> eps = {};  ///< if unset, the machine epsilon of the dtype that PyTorch computes in

  double epsilon() const { return eps.value_or(input.dtype() == DType::Float64 ? 0x1p-52 : 0x1p-23); }
};

/// Divided by the root of the mean square over the last axes, and then scaled.
struct RmsNorm {
  using Args = RmsNormArgs;

  static void normalize(Args& args) { args.eps = args.epsilon(); }
  static Type infer(const Args& args) {
    return detail::trailing_norm_type(args.input, args.weight, {}, args.normalized_shape);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Int length = product(e.sizes(args.normalized_shape));
    return detail::affine(detail::standardized(e[args.input], length, args.epsilon(), false), args.weight, {}, 1, e);
  }
};

/// PyTorch's arguments of `group_norm`.
struct GroupNormArgs {
  Value input;
  Int num_groups;
  OptionalValue weight = {}, bias = {};
  double eps = 1e-5;
};

/// A layer norm for each group of channels, with channels first.
struct GroupNorm {
  using Args = GroupNormArgs;

  static Type infer(const Args& args) {
    const bool divides = args.num_groups > 0 && args.input.size(1).fixed() % args.num_groups == 0;
    require(divides, {args.input.size(1), " channels do not make ", args.num_groups, " groups"});
    return detail::channel_norm_type(args.input, args.weight, args.bias);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.input];
    const Tensor normal = detail::standardized(x, product(x.shape().from(1)) / args.num_groups, args.eps, true);
    return detail::affine(normal, args.weight, args.bias, product(x.shape().from(2)), e);
  }
};

/// PyTorch's arguments of `instance_norm`.
struct InstanceNormArgs {
  Value input;
  OptionalValue weight = {}, bias = {};
  double eps = 1e-5;
};

/// Normalizes each channel of each image by its own statistics. One with running statistics is a BatchNorm.
struct InstanceNorm {
  using Args = InstanceNormArgs;

  static Type infer(const Args& args) { return detail::channel_norm_type(args.input, args.weight, args.bias); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return GroupNorm::evaluate({args.input, e[args.input].shape()[1], args.weight, args.bias, args.eps}, e);
  }
};

/// An image with channels last, with a weight and a bias for each channel.
struct NhwcInstanceNormArgs {
  Value input, weight, bias;
  double eps = 1e-5;
};

/// A norm over the pixels of each channel, with channels last.
struct NhwcInstanceNorm {
  using Args = NhwcInstanceNormArgs;

  static Type infer(const Args& args) {
    detail::require_rank(args.input, 4, 4);
    return detail::norm_type(args.input, args.weight, args.bias, {args.input.size(3)});
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor x = e[args.input].permuted({0, 3, 1, 2});
    const Tensor normal = detail::standardized(x, product(x.shape().from(2)), args.eps, true);
    return detail::affine(normal.permuted({0, 2, 3, 1}), args.weight, args.bias, 1, e);
  }
};

namespace detail {

inline Tensor softmax_along(Tensor x, Int axis) {
  const Lanes lanes(x.shape(), axis);
  for (Int lane = 0; lane < lanes.count(); ++lane) {
    double peak = -infinity;
    for (Int i = 0; i < lanes.length; ++i) peak = std::max(peak, x.real(lanes.at(lane, i)));
    double total = 0;
    for (Int i = 0; i < lanes.length; ++i) total += std::exp(x.real(lanes.at(lane, i)) - peak);
    for (Int i = 0; i < lanes.length; ++i)
      x.set_real(lanes.at(lane, i), std::exp(x.real(lanes.at(lane, i)) - peak) / total);
  }
  return x;
}

}  // namespace detail

/// exp(x) / sum(exp(x)), along one axis.
struct Softmax : detail::AlongAxis {
  static Type infer(const Args& args) { return detail::float_like(args.self); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::softmax_along(e[args.self], args.dim);
  }
};

/// The norms that a program may come with.
using NormalizationOps = Set<BatchNorm, LayerNorm, RmsNorm, GroupNorm, InstanceNorm, Softmax>;

}  // namespace lowering

// Convolutions: PyTorch's, with channels first, and the channels-last ones that runtimes have.
#pragma once

#include "matmul.hpp"
#include "window.hpp"

namespace lowering {

namespace detail {

/// x is [N, spatial..., C] and weight is [O, kernel..., C / groups].
inline Tensor convolve(const Tensor& x, const Tensor& weight, const Window& window, Int groups) {
  const Ints spatial = x.shape().from(1).first(window.length());
  const Taps taps(spatial, window);
  const Int channels = x.shape().back(), inputs = channels / groups;
  const Int all_outputs = weight.shape()[0], outputs = all_outputs / groups;
  const Int length = taps.per_window * inputs;
  Tensor result(x.dtype(), fixed(slid(to_shape(x.shape()), 1, window)).with(x.rank() - 1, all_outputs));
  FloatRows image(x, 0, 1, x.count());
  FloatRows patches(taps.windows, length);
  for (Int group = 0; group < groups; ++group) {
    const FloatRows filters(weight, group * outputs * length, outputs, length);
    for (Int n = 0; n < x.shape()[0]; ++n) {
      const float* first = image.row(0) + n * product(spatial) * channels + group * inputs;
      for (Int i = 0; i < taps.cells.length(); ++i) {
        float* patch = patches.row(i / taps.per_window) + i % taps.per_window * inputs;
        if (taps.cells[i] >= 0) std::copy_n(first + taps.cells[i] * channels, inputs, patch);
      }
      multiply_rows(patches, filters, result, n * taps.windows * all_outputs + group * outputs, all_outputs);
    }
  }
  return result;
}

inline Ints to_channels_last(Int rank) { return Ints{0} + iota(2, rank) + Ints{1}; }

inline Tensor batched(const Tensor& x, Int rank) { return x.reshaped(Ints::filled(rank - x.rank(), 1) + x.shape()); }

inline void require_groups(const Size& channels, const Size& per_group, const Size& outputs, Int groups) {
  require(groups > 0 && equal_in_example(channels, per_group * groups) && outputs.fixed() % groups == 0,
          {channels, " channels in ", groups, " groups do not fit a weight with ", per_group, " inputs and ", outputs,
           " outputs"});
}

/// A convolution with channels first, batched or not. `Op` gives `static Window window(const Args&)`.
template <class Op, class OpArgs, Int axes>
struct Convolution {
  using Args = OpArgs;

  static Type infer(const Args& args) {
    require_rank(args.input, axes + 1, axes + 2);
    require_rank(args.weight, axes + 2, axes + 2);
    require_weights(args.input, args.weight, args.bias, args.weight.size(0));
    const Int channel_axis = args.input.rank() - axes - 1;
    require_groups(args.input.size(channel_axis), args.weight.size(1), args.weight.size(0), args.groups);
    return {args.input.dtype(),
            slid(args.input.shape(), channel_axis + 1, Op::window(args)).with(channel_axis, args.weight.size(0))};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Ints order = to_channels_last(axes + 2);
    const Tensor x = batched(e[args.input], axes + 2).permuted(order);
    const Tensor y = convolve(x, e[args.weight].permuted(order), Op::window(args), args.groups);
    return finish(y, args.bias, {}, e).permuted(inverse(order)).reshaped(e.result_shape());
  }
};

inline Ints kernel_of(Value weight) { return fixed(weight.shape().from(2)); }

/// The window of padding="same" or "valid". Where padding is odd, the extra cell goes at the end.
inline Window named_padding_window(const Ints& kernel, const Ints& stride, const std::string& padding,
                                   const Ints& dilation) {
  require(padding == "same" || padding == "valid", {"padding='", padding, "' is unknown"});
  Window window = symmetric_window(kernel.length(), kernel, stride, {0}, dilation);
  if (padding == "valid") return window;
  for (WindowAxis& axis : window) {
    require(axis.stride == 1, {"padding='same' needs a stride of 1"});
    axis.before = (axis.extent() - 1) / 2;
    axis.after = axis.extent() - 1 - axis.before;
  }
  return window;
}

}  // namespace detail

/// PyTorch's arguments of a 2-D convolution, with channels first.
struct Conv2DArgs {
  Value input, weight;
  OptionalValue bias = {};
  Ints stride = {1}, padding = {0}, dilation = {1};
  Int groups = 1;
};

/// PyTorch's, with numbers for its padding.
struct Conv2d : detail::Convolution<Conv2d, Conv2DArgs, 2> {
  static Window window(const Args& args) {
    return detail::symmetric_window(2, detail::kernel_of(args.weight), args.stride, args.padding, args.dilation);
  }
};

/// The same, with the padding given as "same" or "valid".
struct Conv2DPaddingArgs {
  Value input, weight;
  OptionalValue bias = {};
  Ints stride = {1};
  std::string padding = "valid";  ///< or "same"
  Ints dilation = {1};
  Int groups = 1;
};

/// PyTorch's, with "same" or "valid" for its padding.
struct Conv2dPadding : detail::Convolution<Conv2dPadding, Conv2DPaddingArgs, 2> {
  static Window window(const Args& args) {
    return detail::named_padding_window(detail::kernel_of(args.weight), args.stride, args.padding, args.dilation);
  }
};

/// PyTorch's arguments of a 3-D convolution, with channels first.
using Conv3DArgs = Conv2DArgs;

/// PyTorch's, over three axes.
struct Conv3d : detail::Convolution<Conv3d, Conv3DArgs, 3> {
  static Window window(const Args& args) {
    return detail::symmetric_window(3, detail::kernel_of(args.weight), args.stride, args.padding, args.dilation);
  }
};

/// A convolution with channels last, with padding for each side and a fused activation.
struct NhwcConv2dArgs {
  Value input, weight;
  OptionalValue bias = {};
  Ints stride = {1, 1};
  Ints padding = {0, 0, 0, 0};  ///< top, bottom, left, right
  Ints dilation = {1, 1};
  Range bounds = {};  ///< a fused activation

  Window window() const {
    return detail::four_sided_window(fixed(weight.shape().from(1).first(2)), stride, padding, dilation);
  }
};

namespace detail {

inline Type nhwc_convolution_type(const NhwcConv2dArgs& args, Int output_axis) {
  for (const Value x : {args.input, args.weight}) require_rank(x, 4, 4);
  require_weights(args.input, args.weight, args.bias, args.weight.size(output_axis));
  return {args.input.dtype(), slid(args.input.shape(), 1, args.window()).with(3, args.weight.size(output_axis))};
}

}  // namespace detail

/// The weight is OHWI. If it has fewer input channels than the input, the convolution is grouped.
struct NhwcConv2d {
  using Args = NhwcConv2dArgs;

  static Int groups(const Args& args) { return floor_div(args.input.size(3), args.weight.size(3)).fixed(); }
  static Type infer(const Args& args) {
    detail::require_groups(args.input.size(3), args.weight.size(3), args.weight.size(0), groups(args));
    return detail::nhwc_convolution_type(args, 0);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::finish(detail::convolve(e[args.input], e[args.weight], args.window(), groups(args)), args.bias,
                          args.bounds, e);
  }
};

/// The weight is 1HWO.
struct NhwcDepthwiseConv2d {
  using Args = NhwcConv2dArgs;

  static Type infer(const Args& args) {
    detail::require_groups(args.input.size(3), args.weight.size(0), args.weight.size(3), args.input.size(3).fixed());
    return detail::nhwc_convolution_type(args, 3);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.input];
    const Tensor y = detail::convolve(x, e[args.weight].permuted({3, 1, 2, 0}), args.window(), x.shape()[3]);
    return detail::finish(y, args.bias, args.bounds, e);
  }
};

/// A transposed convolution with channels last.
struct NhwcTransposeConv2dArgs {
  Value input;
  Value weight;  ///< OHWI
  OptionalValue bias = {};
  Ints stride = {1, 1};
};

/// Each input cell adds its multiple of the kernel to the output. Nothing is cropped.
struct NhwcTransposeConv2d {
  using Args = NhwcTransposeConv2dArgs;

  static Type infer(const Args& args) {
    detail::require_rank(args.input, 4, 4);
    detail::require_rank(args.weight, 4, 4);
    detail::require_weights(args.input, args.weight, args.bias, args.weight.size(0));
    detail::require_groups(args.input.size(3), args.weight.size(3), args.weight.size(0), 1);
    require(args.stride.size() == 2 && args.stride[0] > 0 && args.stride[1] > 0, {"it takes two positive strides"});
    const auto grown = [&](Int axis) {
      return (args.input.size(axis) - 1) * args.stride[axis - 1] + args.weight.size(axis);
    };
    return {args.input.dtype(), {args.input.size(0), grown(1), grown(2), args.weight.size(0)}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.input];
    const Tensor& weight = e[args.weight];
    const Int channels = x.shape()[3], cells = product(x.shape().first(3)), patch = product(weight.shape().first(3));
    Tensor patches(DType::Float64, {cells, patch});
    detail::multiply_rows({x, 0, cells, channels}, {weight, 0, patch, channels}, patches, 0, patch);

    Tensor sums(DType::Float64, e.result_shape());
    const Ints s = sums.strides();
    const Ints targets = detail::strided_offsets(x.shape().first(3) + weight.shape().first(3),
                                                 {s[0], s[1] * args.stride[0], s[2] * args.stride[1], 1, s[1], s[2]});
    for (Int i = 0; i < patches.count(); ++i) detail::accumulate<Add>(sums, targets[i], patches, i);
    return detail::finish(sums, args.bias, {}, e).cast(x.dtype());
  }
};

/// The convolutions that a program may come with.
using ConvolutionOps = Set<Conv2d, Conv2dPadding, Conv3d, NhwcTransposeConv2d>;
/// The plain and the depthwise convolution with channels last.
using NhwcConvolutions = Set<NhwcConv2d, NhwcDepthwiseConv2d>;

/// Permutes an image from PyTorch's order of axes to that of the runtimes, which have the channels last.
inline Value to_nhwc(Builder<Set<Permute, Reshape>> b, Value x) {
  return permute(b, raise_rank(b, x, 4), {0, 2, 3, 1});
}

/// Back to channels first, and to the shape of `like`, which may have no batch axis.
inline Value from_nhwc(Builder<Set<Permute, Reshape>> b, Value x, Value like) {
  return reshape(b, permute(b, x, {0, 3, 1, 2}), like.shape());
}

}  // namespace lowering

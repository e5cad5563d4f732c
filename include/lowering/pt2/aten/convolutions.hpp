// Convolutions in one to three dimensions, plain and transposed.
#pragma once

#include "assembly.hpp"

namespace lowering::detail::aten {

struct ConvolutionArgs {
  Value input, weight;
  OptionalValue bias = {};
  Ints stride = {1}, padding = {0}, dilation = {1};
  bool transposed = false;
  Ints output_padding = {0};
  Int groups = 1;
  NoEffect benchmark = {}, deterministic = {}, cudnn_enabled = {}, allow_tf32 = {};

  Int axes() const { return weight.rank() - 2; }
};

inline Value convolution(AnyBuilder b, const ConvolutionArgs& args);

/// As a 2-D convolution over an image of one row.
inline Value convolution_1d(AnyBuilder b, ConvolutionArgs args) {
  args.input = unsqueeze(b, args.input, -2);
  args.weight = unsqueeze(b, args.weight, -2);
  for (Ints* ones : {&args.stride, &args.dilation}) *ones = Ints{1} + per_axis(*ones, 1, "stride or dilation");
  for (Ints* zeros : {&args.padding, &args.output_padding}) *zeros = Ints{0} + per_axis(*zeros, 1, "padding");
  return squeeze(b, convolution(b, args), -2);
}

/// A plain convolution with the kernel mirrored, over the input with zeros between its cells.
inline Value transposed_by_spreading(AnyBuilder b, const ConvolutionArgs& args, const Window& window) {
  const Int first = args.input.rank() - args.axes();
  const Shape kernel = args.weight.shape().from(2);
  const Size inputs = floor_div(args.weight.size(0), args.groups), outputs = args.weight.size(1);
  Value weight = transpose(b, reshape(b, args.weight, Shape{args.groups, inputs, outputs} + kernel), 1, 2);
  weight = merge_axes(b, weight, 0, 2);
  Value x = args.input;
  for (Int i = 0; i < args.axes(); ++i) {
    const Int margin = window[i].extent() - 1 - window[i].before;
    weight = b.make<Flip>({weight, 2 + i});
    x = pad_axis(b, spread(b, x, first + i, window[i].stride), first + i, margin,
                 margin + per_axis(args.output_padding, args.axes(), "output_padding")[i]);
  }
  return convolution(
      b, {.input = x, .weight = weight, .bias = args.bias, .dilation = args.dilation, .groups = args.groups});
}

inline Value transposed_convolution(AnyBuilder b, const ConvolutionArgs& args) {
  const Window window = symmetric_window(args.axes(), kernel_of(args.weight), args.stride, args.padding, args.dilation);
  if (args.axes() != 2 || args.groups != 1 || !all_are(args.dilation, 1) || !is_fixed(args.input.shape()))
    return transposed_by_spreading(b, args, window);

  const Ints extra = per_axis(args.output_padding, 2, "output_padding");
  const Ints after{0, extra[0] - window[0].after, extra[1] - window[1].after, 0};
  const bool grows = after[1] > 0 || after[2] > 0;  // the cells that no kernel reaches still get the bias
  const Value x = to_nhwc(b, args.input);
  Value y = b.make<NhwcTransposeConv2d>({x,
                                         permute(b, args.weight, {1, 2, 3, 0}),
                                         grows ? OptionalValue() : args.bias,
                                         {window[0].stride, window[1].stride}});
  y = pad(b, y, {0, -window[0].before, -window[1].before, 0}, after);
  if (grows && args.bias) y = add(b, y, *args.bias);
  y = permute(b, y, {0, 3, 1, 2});
  return args.input.rank() == 3 ? squeeze(b, y, 0) : y;
}

inline Value convolution(AnyBuilder b, const ConvolutionArgs& args) {
  require_rank(args.weight, 3, 5);
  require_rank(args.input, args.axes() + 1, args.axes() + 2);
  if (args.axes() == 1) return convolution_1d(b, args);
  if (args.transposed) return transposed_convolution(b, args);
  const Conv2DArgs plain{args.input, args.weight, args.bias, args.stride, args.padding, args.dilation, args.groups};
  return args.axes() == 2 ? b.make<Conv2d>(plain) : b.make<Conv3d>(plain);
}

inline Value spell_named_padding(const Conv2DPaddingArgs& args, const Speller& b) {
  require_rank(args.weight, 3, 5);
  const Window window = named_padding_window(kernel_of(args.weight), args.stride, args.padding, args.dilation);
  Value x = args.input;
  Ints margins;
  for (Int i = 0; i < window.length(); ++i) {
    x = pad_axis(b, x, i - window.length(), 0, window[i].after - window[i].before);
    margins.push_back(window[i].before);
  }
  return convolution(b, {.input = x,
                         .weight = args.weight,
                         .bias = args.bias,
                         .stride = args.stride,
                         .padding = margins,
                         .dilation = args.dilation,
                         .groups = args.groups});
}

template <class Deferred = void>
void add_convolutions(Registry& r) {
  r.add("conv1d conv2d conv3d convolution _convolution",
        [](const ConvolutionArgs& args, const Speller& b) { return convolution(b, args); });
  r.add<Conv2dPadding>("conv2d.padding");
  r.add("conv1d.padding conv3d.padding", &spell_named_padding);
  r.add("conv_transpose1d conv_transpose2d conv_transpose3d", [](const ConvolutionArgs& given, const Speller& b) {
    ConvolutionArgs args = given;
    args.transposed = true;
    return convolution(b, args);
  });
}

}  // namespace lowering::detail::aten

// A convolution whose kernel is beyond a limit becomes the sum of two, each with half of the kernel.
#pragma once

#include "legalize_windows.hpp"

namespace lowering {

/// Halves the kernel again and again, until each part is within the limit.
struct SplitLongKernels {
  using matches = Set<NhwcConvolutions, NhwcTransposeConv2d>;
  using emits = Set<SameOps, Slice, Pad, Add, Clamp>;

  Int limit = TargetLimits::none;

  static constexpr bool suits(const TargetTable& target) { return target.limits.kernel != TargetLimits::none; }

  void set_up(const Setup& setup) { limit = setup.target.limits.kernel; }

  Rewrite operator()(Match<NhwcTransposeConv2d> conv, Builder<emits> b) const {
    const std::optional<Int> axis = detail::long_kernel_axis(conv.node(), limit);
    if (!axis) return decline();
    const Int length = conv->weight.size(*axis).fixed();
    const auto part = [&](Int first, Int count) {
      const NhwcTransposeConv2dArgs args{conv->input, slice(b, conv->weight, *axis, first, count), {}, conv->stride};
      return pad_axis(b, b.rebuild(conv.node(), {args.input, args.weight}, args)[0], *axis, first,
                      length - first - count);
    };
    const Value front = part(0, length / 2);
    const Value sum = add(b, front, part(length / 2, length - length / 2));
    return conv->bias ? add(b, sum, *conv->bias) : sum;
  }

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const std::optional<Int> axis = detail::long_kernel_axis(node, limit);
    if (!axis) return decline();
    const NhwcConv2dArgs& conv = *node.args_if<NhwcConv2dArgs>();
    const WindowAxis w = conv.window()[*axis - 1];
    const Value padded = pad_axis(b, conv.input, *axis, w.before, w.after);
    const auto part = [&](Int first, Int count) {
      NhwcConv2dArgs args = conv;
      args.padding = args.padding.with(2 * *axis - 2, 0).with(2 * *axis - 1, 0);
      args.bounds = {};
      if (count == 1) args.dilation[*axis - 1] = 1;
      if (first > 0) args.bias.reset();
      const Value x = slice(b, padded, *axis, first * w.dilation, padded.size(*axis) - (w.kernel - count) * w.dilation);
      const Values operands{x, slice(b, conv.weight, *axis, first, count)};
      return b.rebuild(node, args.bias ? operands + Values{*args.bias} : operands, args)[0];
    };
    if (w.kernel == 1 || w.kernel * w.dilation <= limit) return clamp(b, part(0, w.kernel), conv.bounds);
    const Value front = part(0, w.kernel / 2);
    return clamp(b, add(b, front, part(w.kernel / 2, w.kernel - w.kernel / 2)), conv.bounds);
  }
};

}  // namespace lowering

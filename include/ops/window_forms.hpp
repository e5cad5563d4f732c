// Forms of the convolutions and pools.
#pragma once

#include <lowering/ir/typed_args.hpp>

#include "all.hpp"

namespace lowering {

namespace detail {

inline std::optional<Window> window_of(const Node& node) {
  if (const auto* conv = node.args_if<NhwcConv2dArgs>()) return conv->window();
  if (const auto* pool = node.args_if<NhwcPool2dArgs>()) return pool->window();
  return std::nullopt;
}

/// Whether a ReLU, fused or not, gives it.
inline bool is_never_negative(Value x) {
  Range bounds;
  visit_args<Linear, NhwcConvolutions, NhwcPools, ClampedAdd, Clamp>(x.node(),
                                                                     [&](const auto& args) { bounds = args.bounds; });
  return bounds.low >= 0;
}

/// Whether VALID padding gives the same windows.
inline bool is_unpadded(const Window& window, Value input) {
  for (const Int i : {0, 1}) {
    const Size size = input.size(1 + i);
    if (window[i].before > 0 || (window[i].after > 0 && (!size.is_fixed() || window[i].overhang(size) > 0)))
      return false;
  }
  return true;
}

/// Whether SAME padding does. It makes ceil(size / stride) windows, and puts the odd cell at the end.
inline bool is_same_padded(const Window& window, Value input) {
  for (const Int i : {0, 1}) {
    const WindowAxis& w = window[i];
    const Size size = input.size(1 + i);
    if (w.output(size) != ceil_div(size, w.stride)) return false;
    const Size total = max((w.output(size) - 1) * w.stride + w.extent() - size, 0);
    if (floor_div(total, 2) != w.before) return false;
  }
  return true;
}

/// The axis of the image, 1 or 2, along which the kernel or the padding is longer than `limit`.
inline std::optional<Int> long_kernel_axis(const Node& node, Int limit) {
  const bool convolves = is_any<NhwcConvolutions, NhwcTransposeConv2d>(node);
  if (convolves ? !is_fixed(node.operand(1).shape()) : !is_any<NhwcPools>(node)) return std::nullopt;
  const std::optional<Window> window = window_of(node);
  for (const Int axis : {1, 2}) {
    const WindowAxis w = window ? (*window)[axis - 1] : WindowAxis{node.operand(1).size(axis).fixed()};
    if (std::max({w.kernel * w.dilation, w.before, w.after}) > limit) return axis;
  }
  return std::nullopt;
}

}  // namespace detail

/// A convolution of several groups that is not depthwise.
struct GroupedConvolution : Form<NhwcConv2d> {
  static bool matches(Match<NhwcConv2d> conv) { return conv->weight.size(3) != conv->input.size(3); }
};

/// A convolution with no bias, for the formats that must have one.
struct ConvolutionWithoutBias : Form<AnyOp> {
  static bool matches(const Node& node) {
    return node.operand_count() == 2 && is_any<NhwcConvolutions, NhwcTransposeConv2d>(node);
  }
};

/// Padding that is neither SAME nor VALID.
struct IrregularPadding : Form<AnyOp> {
  static bool matches(const Node& node) {
    const std::optional<Window> window = detail::window_of(node);
    return window && !detail::is_unpadded(*window, node.operand(0)) &&
           !detail::is_same_padded(*window, node.operand(0));
  }
};

/// A window whose last position leaves some of the padded input unread.
struct InexactStride : Form<AnyOp> {
  static bool matches(const Node& node) {
    const std::optional<Window> window = detail::window_of(node);
    if (!window || !is_fixed(node.operand(0).shape())) return false;
    const auto is_exact = [&](Int i) {
      return (*window)[i].overhang(node.operand(0).size(1 + i)) == (*window)[i].after;
    };
    return !is_exact(0) || !is_exact(1);
  }
};

/// A convolution or a pool with a stride above that.
template <Int longest>
struct StrideAbove : Form<AnyOp> {
  static constexpr Int limit = longest;

  static bool matches(const Node& node) {
    const std::optional<Window> window = detail::window_of(node);
    return window && std::max((*window)[0].stride, (*window)[1].stride) > limit;
  }
};

}  // namespace lowering

// Fits the padding and operands of convolutions and pools to what each format can say.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline std::optional<Window> window_of(const Node& node) {
  if (const auto* conv = node.args_if<NhwcConv2dArgs>()) return conv->window();
  if (const auto* pool = node.args_if<NhwcPool2dArgs>()) return pool->window();
  return std::nullopt;
}

/// The same node on another input, with other padding.
inline Value with_padding(Builder<SameOps> b, const Node& node, Value input, const Ints& padding) {
  std::any args = node.erased_args();
  *field_called<Ints>(node.op().fields(args), "padding") = padding;
  return b.rebuild(node, node.operands().with(0, input), args)[0];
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

}  // namespace detail

/// Padding that is neither SAME nor VALID.
struct IrregularPadding : Form<AnyOp> {
  static bool matches(const Node& node) {
    const std::optional<Window> window = detail::window_of(node);
    return window && !detail::is_unpadded(*window, node.operand(0)) &&
           !detail::is_same_padded(*window, node.operand(0));
  }
};

struct MakePaddingExplicit {
  using removes = Set<IrregularPadding>;
  using emits = Set<Pad, Slice, Mul, Clamp, NhwcAvgPool2d, SameOps>;

  Value operator()(const Node& node, Builder<emits> b) const {
    const Value x = node.operand(0);
    const Window window = detail::window_of(node).value();
    const Scalar filler = node.is<NhwcMaxPool2d>() && !is_never_negative(x) ? -infinity : 0.0;
    const Value padded =
        pad(b, x, {0, window[0].before, window[1].before, 0}, {0, window[0].after, window[1].after, 0}, filler);
    if (!node.is<NhwcAvgPool2d>()) return detail::with_padding(b, node, padded, {0, 0, 0, 0});

    const Match<NhwcAvgPool2d> pool(node);
    const Reals covered = detail::covered_cells(fixed(x.shape().from(1).first(2)), window, false);
    const Reals areas = Reals::filled(covered.length(), static_cast<double>(product(pool->kernel_size)));
    return clamp(b,
                 detail::redivide(b, b.make<NhwcAvgPool2d>({padded, pool->kernel_size, pool->stride}), areas, covered),
                 pool->bounds);
  }

 private:
  /// After a ReLU, zeros pad a max pool as well as minus infinity does, and delegates take only zeros.
  static bool is_never_negative(Value x) {
    const Range* bounds = detail::field_called<Range>(x.node().fields(), "bounds");
    return bounds != nullptr && bounds->low >= 0;
  }
};

/// With padding at the end alone, onert takes such a convolution for one without padding, and computes a single cell.
struct KernelAsLargeAsImage : Form<NhwcConv2d> {
  static bool matches(Match<NhwcConv2d> conv) {
    const Window window = conv->window();
    for (const Int i : {0, 1}) {
      const Size size = conv->input.size(1 + i);
      if (window[i].before > 0 || (size.is_fixed() && size != window[i].kernel)) return false;
    }
    return !detail::is_unpadded(window, conv->input);
  }
};

struct PadImageForLargeKernel : MakePaddingExplicit {
  using removes = Set<>;
  using matches = Set<KernelAsLargeAsImage>;
  using only_for = matches;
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

/// Drops the padding that no window reads, and then the input that none reads.
struct MakeStridesExact {
  using removes = Set<InexactStride>;
  using emits = Set<Slice, SameOps>;

  Value operator()(const Node& node, Builder<emits> b) const {
    Value x = node.operand(0);
    Window window = detail::window_of(node).value();
    for (const Int i : {0, 1}) {
      const Int overhang = window[i].overhang(x.size(1 + i));
      window[i].after = std::max<Int>(overhang, 0);
      x = slice(b, x, 1 + i, 0, x.size(1 + i) + std::min<Int>(overhang, 0));
    }
    return detail::with_padding(b, node, x, detail::four_sides(window));
  }
};

struct ConvolutionWithoutBias : Form<AnyOp> {
  static bool matches(const Node& node) {
    return node.operand_count() == 2 && is_any<NhwcConvolutions, NhwcTransposeConv2d>(node);
  }
};

struct AddZeroBias {
  using removes = Set<ConvolutionWithoutBias>;
  using emits = Set<SameOps>;

  Values operator()(const Node& node, Builder<emits> b) const {
    const Value zeros = b.constant(Tensor(node.result().dtype(), {node.result().size(3).fixed()}));
    std::any args = node.erased_args();
    *detail::field_called<OptionalValue>(node.op().fields(args), "bias") = zeros;
    return b.rebuild(node, node.operands() + Values{zeros}, args);
  }
};

}  // namespace lowering

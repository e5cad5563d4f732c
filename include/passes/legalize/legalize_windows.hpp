// Fits the padding and operands of convolutions and pools to what each format can say.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// The same node on another input, with other padding.
inline Value with_padding(Builder<SameOps> b, const Node& node, Value input, const Ints& padding) {
  const std::any args = edited_args<NhwcConvolutions, NhwcPools>(node, [&](auto& each) { each.padding = padding; });
  return b.rebuild(node, node.operands().with(0, input), args)[0];
}

}  // namespace detail

/// Moves padding that is neither SAME nor VALID into a Pad before the window.
struct MakePaddingExplicit {
  using removes = Set<IrregularPadding>;
  using emits = Set<Pad, Slice, Mul, Div, Expand, Reshape, Clamp, NhwcAvgPool2d, SameOps>;
  using prefers = Ran<FoldPadIntoConvolution>;

  Value operator()(const Node& node, Builder<emits> b) const {
    const Value x = node.operand(0);
    const Window window = detail::window_of(node).value();
    // After a ReLU, zeros pad a max pool as well as minus infinity does, and delegates take only zeros.
    const Scalar filler = node.is<NhwcMaxPool2d>() && !detail::is_never_negative(x) ? -infinity : 0.0;
    const Ints before{0, window[0].before, window[1].before, 0}, after{0, window[0].after, window[1].after, 0};
    const Value padded = pad(b, x, before, after, filler);
    if (!node.is<NhwcAvgPool2d>()) return detail::with_padding(b, node, padded, {0, 0, 0, 0});

    const Match<NhwcAvgPool2d> pool(node);
    if (!is_fixed(x.shape().from(1).first(2))) {
      const Value ones = full(b, x.shape().with(0, 1).with(3, 1), 1, x.dtype());
      const Value sums = b.make<NhwcAvgPool2d>({padded, pool->kernel_size, pool->stride});
      const Value shares = b.make<NhwcAvgPool2d>({pad(b, ones, before, after), pool->kernel_size, pool->stride});
      return clamp(b, div(b, sums, shares), pool->bounds);
    }
    const Reals covered = detail::covered_cells(fixed(x.shape().from(1).first(2)), window, false);
    const Reals areas = Reals::filled(covered.length(), static_cast<double>(product(pool->kernel_size)));
    return clamp(b,
                 detail::redivide(b, b.make<NhwcAvgPool2d>({padded, pool->kernel_size, pool->stride}), areas, covered),
                 pool->bounds);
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

/// Gives a convolution without a bias one of zeros.
struct AddZeroBias {
  using removes = Set<ConvolutionWithoutBias>;
  using emits = Set<SameOps>;

  Values operator()(const Node& node, Builder<emits> b) const {
    const Value zeros = b.constant(Tensor(node.result().dtype(), {node.result().size(3).fixed()}));
    const std::any args =
        edited_args<NhwcConvolutions, NhwcTransposeConv2d>(node, [&](auto& each) { each.bias = zeros; });
    return b.rebuild(node, node.operands() + Values{zeros}, args);
  }
};

}  // namespace lowering

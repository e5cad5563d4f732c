#pragma once

#include "../../../passes/shared/scaled_moves.hpp"

namespace lowering {

/// A strided convolution of so few channels that most of the eight lanes of Ethos-U stand idle. A kernel of three
/// taps would still have two if it were folded, which is slower on the U85.
struct ShallowStridedConvolution : Form<NhwcConv2d> {
  static bool matches(Match<NhwcConv2d> conv) {
    const Int stride = conv->stride[1];
    if (stride == 1 || conv->dilation[1] != 1 || !is_constant(conv->weight) || !is_fixed(conv->input.shape()))
      return false;
    const Ints image = fixed(conv->input.shape());
    return conv->weight.size(2).fixed() > 3 && conv->weight.size(3) == image[3] && image[3] * stride <= 8 &&
           image[2] % stride == 0;
  }
};

/// The pixels of one step along the width become the channels of one pixel, which is only another view of the image.
/// The kernel gets zeros at its sides to span whole steps. The sums are the same, over fewer and fuller taps.
struct FoldStrideIntoChannels {
  using matches = Set<ShallowStridedConvolution>;
  using emits = Set<SameOps, Reshape>;
  using prefers = Ran<FoldPadIntoConvolution>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Shape;

  Rewrite operator()(Match<NhwcConv2d> conv, Builder<emits> b) const {
    const Ints image = fixed(conv->input.shape());
    const WindowAxis w = conv->window()[1];
    const Int before = detail::ceil_quotient(w.before, w.stride), lead = before * w.stride - w.before;
    const Int taps = detail::ceil_quotient(lead + w.kernel, w.stride), width = image[2] / w.stride;
    const Int after = conv.result().size(2).fixed() - 1 + taps - before - width;
    const SharedQuantization& q = conv->weight.type().quantization;
    if (after < 0 || (q && (!detail::all_are(q->zero_points, 0) || (!q->per_tensor() && q->axis != 0))))
      return decline();

    const Tensor kernel = Match<Constant>(conv->weight.node())->data.load();
    const Ints& shape = kernel.shape();
    Tensor folded(kernel.dtype(), {shape[0], shape[1], taps, w.stride * image[3]});
    const Int row = w.kernel * image[3], folded_row = taps * w.stride * image[3];
    for (Int i = 0; i < kernel.count(); ++i)
      folded.set_real(i / row * folded_row + lead * image[3] + i % row, kernel.real(i));

    NhwcConv2dArgs args = *conv;
    args.stride[1] = 1;
    args.padding = args.padding.with(2, before).with(3, after);
    const Value view = detail::viewed(b, conv->input, {image[0], image[1], width, w.stride * image[3]});
    return detail::redone(b, conv.node(), conv.node().operands().with(0, view).with(1, b.constant(folded, q)), args);
  }
};

LOWERING_PASSES(FoldStrideIntoChannels)

}  // namespace lowering

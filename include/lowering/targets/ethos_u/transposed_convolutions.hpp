#pragma once

#include "../../../passes/decompose/decompose_convolutions.hpp"

namespace lowering {

/// A transposed convolution whose kernel is shorter than its stride.
struct TransposeWithGaps : Form<NhwcTransposeConv2d> {
  static bool matches(Match<NhwcTransposeConv2d> conv) {
    return conv->weight.size(1).fixed() < conv->stride[0] || conv->weight.size(2).fixed() < conv->stride[1];
  }
};

/// A transposed convolution that the U55 lacks. It takes a stride of 1, or of 2 along each axis of several cells.
struct UnusualTransposeStride : Form<NhwcTransposeConv2d> {
  static bool matches(Match<NhwcTransposeConv2d> conv) {
    const Ints kernel = fixed(conv->weight.shape().from(1).first(2));
    const Ints& stride = conv->stride;
    if (std::max(stride[0], stride[1]) > 2 || TransposeWithGaps::matches(conv)) return true;
    const Int unstrided = stride.index_of(1);
    return stride[0] != stride[1] && (kernel[unstrided] != 1 || conv->input.size(1 + unstrided) != 1);
  }
};

/// DecomposeTransposeConvolution for one of those forms alone.
template <class Unwanted>
struct DecomposeTransposeConvolutionWith : DecomposeTransposeConvolution {
  using removes = Set<>;
  using matches = Set<Unwanted>;
  static constexpr Stage stage = Stage::Shape;
};

}  // namespace lowering

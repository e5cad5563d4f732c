// Forms that an NPU or its compiler lacks, and that a pass can give another.
#pragma once

#include "all.hpp"

namespace lowering {

/// Any but a growth by 2, 4 or 8 along both axes; or without aligned corners, by up to `most`. With 0, any at all.
template <Int most>
struct ResizeBeyond : Form<NhwcResizeBilinear> {
  static bool matches(Match<NhwcResizeBilinear> resize) {
    const Int factor = detail::whole_factor(*resize);
    return most == 0 || !Ints{2, 4, 8}.contains(factor) || (!resize->align_corners && factor > most);
  }
};

/// Its kernel is shorter than its stride.
struct TransposeWithGaps : Form<NhwcTransposeConv2d> {
  static bool matches(Match<NhwcTransposeConv2d> conv) {
    return conv->weight.size(1).fixed() < conv->stride[0] || conv->weight.size(2).fixed() < conv->stride[1];
  }
};

/// That, or any stride but 1, or 2 along each axis that is longer than one cell.
struct UnusualTransposeStride : Form<NhwcTransposeConv2d> {
  static bool matches(Match<NhwcTransposeConv2d> conv) {
    const Ints kernel = fixed(conv->weight.shape().from(1).first(2));
    const Ints& stride = conv->stride;
    if (std::max(stride[0], stride[1]) > 2 || TransposeWithGaps::matches(conv)) return true;
    const Int unstrided = stride.index_of(1);
    return stride[0] != stride[1] && (kernel[unstrided] != 1 || conv->input.size(1 + unstrided) != 1);
  }
};

/// Any but that of one image, along its height or width.
struct FlipOutsideAnImage : Form<Flip> {
  static bool matches(Match<Flip> flip) {
    const bool is_of_an_image = flip->self.rank() == 4 && flip->self.size(0) == 1;
    return !is_constant(flip->self) && (!is_of_an_image || flip->dim == 0 || flip->dim == 3);
  }
};

/// Any flip that is not folded, for a device with none.
struct FlipWithoutKernel : Form<Flip> {
  static bool matches(Match<Flip> flip) { return !is_constant(flip->self); }
};

/// That of a batch, or along the channels of an image of several rows and columns.
struct MeanBeyondVela : Form<MeanDim> {
  static bool matches(Match<MeanDim> mean) {
    if (mean->self.rank() > 4) return false;
    const Shape image = with_rank(mean->self.shape(), 4);
    return image[0] != 1 || (mean->dim.contains(mean->self.rank() - 1) && !image.from(1).contains(1));
  }
};

/// An argmax along any axis but the last.
struct InnerArgMax : Form<ArgMax> {
  static bool matches(Match<ArgMax> search) { return search->dim != search->self.rank() - 1; }
};

/// Of int8, along a last axis that is longer than Ethos-U55 searches.
struct LongArgMax : Form<ArgMax> {
  static constexpr Int limit = 127;

  static bool matches(Match<ArgMax> search) {
    return search->self.type().storage() == DType::Int8 && !InnerArgMax::matches(search) &&
           search->self.size(-1).in_example() > limit;
  }
};

/// A gather whose indices are constants.
struct GatherOfKnownSlices : Form<Gather> {
  static bool matches(Match<Gather> picks) { return is_constant(picks->index) && !is_constant(picks->self); }
};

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

/// Its sums could pass what Ethos-U accumulates.
struct LongLinear : Form<Linear> {
  static constexpr Int limit = 65536;

  static bool matches(Match<Linear> layer) { return layer->weight.size(1).in_example() > limit; }
};

/// A softmax, on a device that cannot divide.
struct SoftmaxByDivision : Form<Softmax> {
  static bool matches(Match<Softmax> softmax) { return softmax->self.type().storage() == DType::Int8; }
};

/// A cumulative sum along any axis but the first.
struct InnerCumSum : Form<CumSum> {
  static bool matches(Match<CumSum> scan) { return scan->dim != 0; }
};

/// Of plain integers or bools, or of int16 with another value than zero.
struct IntegerPad : Form<Pad> {
  static bool matches(Match<Pad> padded) {
    return !is_float(padded->self.dtype()) || (padded->self.type().storage() == DType::Int16 && !padded->value.is(0));
  }
};

/// Any but that of one whole slice along the second of four axes.
struct GeneralUpdateSlice : Form<UpdateSlice> {
  static bool matches(Match<UpdateSlice> write) {
    return write->self.rank() != 4 || write->update.shape() != write->self.shape().with(1, 1);
  }
};

}  // namespace lowering

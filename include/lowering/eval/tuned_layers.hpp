// Convolutions, pools and matrix products in float32, for the tuned interpreter.
#pragma once

#include "../../ops/convolution.hpp"
#include "float_matrix.hpp"

namespace lowering::detail {

/// The windows over a batch of images with channels last, numbered through the batch.
class ImageWindows {
 public:
  ImageWindows(const Tensor& images, const Window& window)
      : images_(floats_of(images)),
        shape_(images.shape()),
        down_(window[0]),
        across_(window[1]),
        height_(down_.output(shape_[1]).fixed()),
        width_(across_.output(shape_[2]).fixed()) {}

  Int count() const { return shape_[0] * height_ * width_; }
  Int taps() const { return down_.kernel * across_.kernel; }
  Int channels() const { return shape_[3]; }
  Ints result_shape(Int channels) const { return {shape_[0], height_, width_, channels}; }

  /// Calls `take(tap, pixel)` for each tap of a window that is not on padding.
  template <class Take>
  void for_each_tap(Int window, Take take) const {
    const Int rows = shape_[1], columns = shape_[2], depth = shape_[3];
    const float* const image = image_of(window);
    const Int top = top_of(window), left = left_of(window);
    for (Int i = 0; i < down_.kernel; ++i) {
      const Int y = top + i * down_.dilation;
      for (Int j = 0; j < across_.kernel && y >= 0 && y < rows; ++j) {
        const Int x = left + j * across_.dilation;
        if (x >= 0 && x < columns) take(i * across_.kernel + j, image + (y * columns + x) * depth);
      }
    }
  }

  /// Writes `count` channels from `first` on for each tap, in the order of an OHWI weight.
  void copy_patch(Int window, Int first, Int count, float* to) const {
    const Int rows = shape_[1], columns = shape_[2], top = top_of(window), left = left_of(window);
    const bool is_inside = top >= 0 && left >= 0 && top + down_.extent() <= rows && left + across_.extent() <= columns;
    if (!is_inside) std::fill_n(to, taps() * count, 0.0F);
    if (!is_inside || count != channels() || across_.dilation != 1)
      return for_each_tap(window,
                          [&](Int tap, const float* pixel) { std::copy_n(pixel + first, count, to + tap * count); });
    const Int run = across_.kernel * count;
    for (Int i = 0; i < down_.kernel; ++i)
      std::copy_n(image_of(window) + ((top + i * down_.dilation) * columns + left) * count, run, to + i * run);
  }

 private:
  // In 32 bits, since dividing takes much of the time, and tensors in memory have fewer elements.
  static Int quotient(Int a, Int b) { return static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b); }
  static Int remainder(Int a, Int b) { return a - quotient(a, b) * b; }

  const float* image_of(Int window) const {
    return images_.data() + quotient(window, height_ * width_) * shape_[1] * shape_[2] * shape_[3];
  }
  Int top_of(Int window) const { return remainder(quotient(window, width_), height_) * down_.stride - down_.before; }
  Int left_of(Int window) const { return remainder(window, width_) * across_.stride - across_.before; }

  Floats images_;
  Ints shape_;
  WindowAxis down_, across_;
  Int height_, width_;
};

/// A row of `sums` for each window. `filters` has a row for each output channel.
inline FloatMatrix convolved(const ImageWindows& windows, const FloatMatrix& filters,
                             FloatPrecision precision = FloatPrecision::Full) {
  const Int inputs = filters.columns() / windows.taps(), groups = windows.channels() / inputs;
  const Int outputs = filters.rows() / groups;
  const Int strip = std::min<Int>(windows.count(), 400);  // so that the patches stay in cache
  FloatMatrix sums(windows.count(), filters.rows()), patches(strip, filters.columns());
  for (Int first = 0; first < windows.count(); first += strip) {
    const Int count = std::min(strip, windows.count() - first);
    for (Int group = 0; group < groups; ++group) {
      for (Int i = 0; i < count; ++i) windows.copy_patch(first + i, group * inputs, inputs, patches.row(i));
      add_products(patches.part(0, 0, count, patches.columns()),
                   filters.part(group * outputs, 0, outputs, filters.columns()),
                   sums.place(first, group * outputs, count, outputs), precision);
    }
  }
  return sums;
}

/// to[i] += a[i] * b[i]
inline void add_elementwise_products(const float* a, const float* b, float* to, Int count) {
  Int i = 0;
  for (; i + 4 <= count; i += 4) {
    Float4 x, y, sum;
    std::memcpy(&x, a + i, sizeof x);
    std::memcpy(&y, b + i, sizeof y);
    std::memcpy(&sum, to + i, sizeof sum);
    sum += x * y;
    std::memcpy(to + i, &sum, sizeof sum);
  }
  for (; i < count; ++i) to[i] += a[i] * b[i];
}

/// `filters` has a row for each tap, and a column for each channel.
inline FloatMatrix convolved_by_channel(const ImageWindows& windows, const FloatMatrix& filters) {
  FloatMatrix sums(windows.count(), windows.channels());
  for (Int i = 0; i < windows.count(); ++i) {
    windows.for_each_tap(i, [&](Int tap, const float* pixel) {
      add_elementwise_products(pixel, filters.row(tap), sums.row(i), sums.columns());
    });
  }
  return sums;
}

inline FloatMatrix window_peaks(const ImageWindows& windows) {
  const Int channels = windows.channels();
  FloatMatrix peaks(Floats::filled(windows.count() * channels, -HUGE_VALF), windows.count());
  for (Int i = 0; i < windows.count(); ++i) {
    float* const row = peaks.row(i);
    windows.for_each_tap(i, [&](Int /*tap*/, const float* pixel) {
      for (Int c = 0; c < channels; ++c) row[c] = std::isnan(pixel[c]) ? pixel[c] : std::max(row[c], pixel[c]);
    });
  }
  return peaks;
}

inline FloatMatrix products_of(const FloatMatrix& left, const FloatMatrix& right,
                               FloatPrecision precision = FloatPrecision::Full) {
  FloatMatrix sums(left.rows(), right.rows());
  add_products(left.whole(), right.whole(), sums.whole_place(), precision);
  return sums;
}

/// Adds a bias, if there is one, to each row, and clamps.
inline Tensor finished(const FloatMatrix& sums, const Ints& shape, const Tensor* bias = nullptr, Range bounds = {}) {
  const Floats offsets = bias != nullptr ? floats_of(*bias) : Floats::of_length(sums.columns());
  const auto low = static_cast<float>(bounds.low), high = static_cast<float>(bounds.high);
  Tensor result(DType::Float32, shape);
  Int* place = result.cells();
  for (Int r = 0; r < sums.rows(); ++r) {
    const float* sum = sums.row(r);
    for (const float offset : offsets) *place++ = float32_cell(std::min(std::max(*sum++ + offset, low), high));
  }
  return result;
}

inline Tensor batched_products(const MatMulArgs& args, const Evaluation& e, FloatPrecision precision) {
  const Ints shape = e.result_shape(), batch = shape.first(shape.length() - 2);
  const Int count = product(batch), m = shape[batch.length()], n = shape.back();
  const auto as_rows = [&](const Tensor& x, bool swap, Int rows) {
    const Ints& sizes = x.shape();
    Ints strides = broadcast_strides(sizes, x.strides(), shape.length());
    if (!swap && x.count() == count * product(sizes.last(2))) return FloatMatrix(floats_of(x), count * rows);
    if (swap) std::swap(strides[batch.length()], strides.back());
    const Ints matrix = swap ? sizes.last(2).reversed() : sizes.last(2);
    return FloatMatrix(floats_of(x.strided(batch + matrix, strides)), count * rows);
  };
  const FloatMatrix left = as_rows(e[args.self], args.transpose_self, m);
  const FloatMatrix right = as_rows(e[args.other], !args.transpose_other, n);
  FloatMatrix sums(count * m, n);
  for (Int i = 0; i < count; ++i) {
    add_products(left.part(i * m, 0, m, left.columns()), right.part(i * n, 0, n, right.columns()),
                 sums.place(i * m, 0, m, n), precision);
  }
  return finished(sums, shape);
}

}  // namespace lowering::detail

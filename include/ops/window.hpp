// The geometry of a sliding window, which convolutions and pools share.
#pragma once

#include "movement.hpp"

namespace lowering {

/// A window along one axis.
struct WindowAxis {
  Int kernel = 1, stride = 1, dilation = 1;
  Int before = 0, after = 0;  ///< padding
  bool ceil_mode = false;

  /// From the first cell that it reads to the last.
  Int extent() const { return detail::checked_mul(kernel - 1, dilation) + 1; }

  Size output(const Size& input) const {
    require(kernel > 0 && stride > 0 && dilation > 0, {"a window's size, stride and dilation must be positive"});
    require(before >= 0 && after >= 0, {"padding cannot be negative"});
    const Size room = input + before + after - extent();
    // In ceil mode a window may hang over the end, but must start before the trailing padding.
    Size count =
        ceil_mode ? min(ceil_div(room, stride) + 1, ceil_div(input + before, stride)) : floor_div(room, stride) + 1;
    require(count.in_example() > 0, {"a window of ", extent(), " does not fit an axis of size ", input});
    return count;
  }

  /// How far the last window reaches past the input. Negative if it leaves some unread.
  Int overhang(const Size& input) const { return ((output(input) - 1) * stride + extent() - before - input).fixed(); }

  /// The same windows, with ceil mode turned into more trailing padding.
  WindowAxis without_ceil_mode(const Size& input) const {
    if (!ceil_mode || stride == 1) return {kernel, stride, dilation, before, after};
    if (input.is_fixed()) return {kernel, stride, dilation, before, std::max<Int>(overhang(input), 0)};
    return {kernel, stride, dilation, before, std::min(after + stride, extent()) - 1};
  }
};

template <>
inline constexpr Int detail::kept_inline<WindowAxis> = 2;

/// How a kernel moves along each spatial axis.
using Window = List<WindowAxis>;

namespace detail {

/// PyTorch lets one number stand for all axes.
inline Ints per_axis(const Ints& given, Int count, const char* name) {
  require(given.length() == 1 || given.length() == count, {name, "=", given, " should have 1 or ", count, " entries"});
  return given.length() == count ? given : Ints::filled(count, given[0]);
}

inline Window symmetric_window(Int count, const Ints& kernel, const Ints& stride, const Ints& padding,
                               const Ints& dilation, bool ceil_mode = false) {
  Window window;
  for (Int i = 0; i < count; ++i) {
    const Int margin = per_axis(padding, count, "padding")[i];
    window.push_back({per_axis(kernel, count, "kernel_size")[i],
                      per_axis(stride.empty() ? kernel : stride, count, "stride")[i],
                      per_axis(dilation, count, "dilation")[i], margin, margin, ceil_mode});
  }
  return window;
}

/// `padding` is top, bottom, left, right.
inline Window four_sided_window(const Ints& kernel, const Ints& stride, const Ints& padding, const Ints& dilation) {
  require(kernel.size() == 2 && stride.size() == 2 && dilation.size() == 2 && padding.size() == 4,
          {"it takes two kernel sizes, strides and dilations, and four paddings"});
  return {{kernel[0], stride[0], dilation[0], padding[0], padding[1]},
          {kernel[1], stride[1], dilation[1], padding[2], padding[3]}};
}

inline Ints four_sides(const Window& window) {
  return {window[0].before, window[0].after, window[1].before, window[1].after};
}

/// `shape`, with the window slid over its axes from `first` on.
inline Shape slid(Shape shape, Int first, const Window& window) {
  for (Int i = 0; i < window.length(); ++i) shape[first + i] = window[i].output(shape[first + i]);
  return shape;
}

/// The cells that each window reads, for an evaluator.
struct Taps {
  Int windows = 1, per_window = 1;
  Ints cells{0};  ///< [window, tap]: an offset into the flattened input axes, or -1 for padding

  Taps(const Ints& input, const Window& window) {
    for (Int i = 0; i < window.length(); ++i) add_axis(input[i], window[i]);
  }

  Int at(Int window, Int tap) const { return cells[window * per_window + tap]; }

 private:
  void add_axis(Int size, const WindowAxis& axis) {
    const Ints sizes{windows, axis.output(size).fixed(), per_window, axis.kernel};
    require(product(sizes) <= limits::memory_elements, {"the window has too many taps to evaluate"});
    Ints grown;
    Ints index{0, 0, 0, 0};
    do {
      const Int outer = at(index[0], index[2]);
      const Int position = index[1] * axis.stride - axis.before + index[3] * axis.dilation;
      grown.push_back(outer < 0 || position < 0 || position >= size ? -1 : outer * size + position);
    } while (advance(index, sizes));
    cells = std::move(grown);
    windows *= sizes[1];
    per_window *= axis.kernel;
  }
};

}  // namespace detail

}  // namespace lowering

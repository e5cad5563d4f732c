// Pools: PyTorch's, with channels first, and the channels-last ones that runtimes have.
#pragma once

#include "reduction.hpp"
#include "window.hpp"

namespace lowering {

namespace detail {

/// The maxima over the last axes of `x`, and for each its first position in those axes, flattened.
inline Tensors max_pool(const Tensor& x, const Window& window) {
  const Ints spatial = x.shape().last(window.length());
  const Taps taps(spatial, window);
  const Ints shape = fixed(slid(to_shape(x.shape()), x.rank() - window.length(), window));
  Tensors results{Tensor::of_scalar(-infinity, x.dtype()).expanded(shape), Tensor(DType::Int64, shape)};
  const Int plane_size = product(spatial);
  for (Int i = 0; i < results[0].count(); ++i) {
    const Int plane = i / taps.windows * plane_size;
    Int best = -1;
    for (Int tap = 0; tap < taps.per_window; ++tap) {
      const Int cell = taps.at(i % taps.windows, tap);
      if (cell >= 0 && (best < 0 || ranks_above(x, plane + cell, plane + best))) best = cell;
    }
    if (best >= 0) results[0].copy(i, x, plane + best);
    results[1].set_integer(i, best);
  }
  return results;
}

/// The sums over the last two axes of `x`, each divided by its window's entry in `divisors`.
inline Tensor average_pool(const Tensor& x, const Window& window, const Reals& divisors) {
  const Taps taps(x.shape().last(2), window);
  Tensor result(x.dtype(), fixed(slid(to_shape(x.shape()), x.rank() - 2, window)));
  const Int plane_size = product(x.shape().last(2));
  for (Int i = 0; i < result.count(); ++i) {
    double sum = 0;
    for (Int tap = 0; tap < taps.per_window; ++tap) {
      const Int cell = taps.at(i % taps.windows, tap);
      if (cell >= 0) sum += x.real(i / taps.windows * plane_size + cell);
    }
    result.set_real(i, sum / divisors[i % taps.windows]);
  }
  return result;
}

/// How many cells each window of a 2-D pool covers. What ceil mode hangs over the padding never counts.
inline Reals covered_cells(const Ints& input, const Window& window, bool count_padding) {
  const auto along = [&](Int i) {
    const WindowAxis& axis = window[i];
    const Int low = count_padding ? -axis.before : 0, high = input[i] + (count_padding ? axis.after : 0);
    Ints counts = iota(axis.output(input[i]).fixed());
    for (Int& each : counts) {
      const Int start = each * axis.stride - axis.before;
      each = std::min(start + axis.kernel, high) - std::max(start, low);
    }
    return counts;
  };
  require_small_table(window[0].output(input[0]) * window[1].output(input[1]));
  const Ints widths = along(1);
  Reals cells;
  for (const Int height : along(0)) {
    for (const Int width : widths) cells.push_back(static_cast<double>(height * width));
  }
  return cells;
}

inline Type pooled_type(Value x, const Window& window) {
  require_rank(x, window.length() + 1, window.length() + 2);
  for (const WindowAxis& axis : window)
    require(axis.before <= axis.extent() / 2, {"padding must be at most half the window"});
  return {x.dtype(), slid(x.shape(), x.rank() - window.length(), window)};
}

}  // namespace detail

/// PyTorch's arguments of a max pool, over any number of axes.
struct MaxPoolArgs {
  Value self;
  Ints kernel_size, stride = {}, padding = {0}, dilation = {1};  ///< no stride means the kernel's size
  bool ceil_mode = false;

  Window window(Int axes) const {
    return detail::symmetric_window(axes, kernel_size, stride, padding, dilation, ceil_mode);
  }
};

namespace detail {

template <Int axes, Int results>
struct MaxPool {
  using Args = MaxPoolArgs;

  static void normalize(Args& args) {
    args.kernel_size = per_axis(args.kernel_size, axes, "kernel_size");
    args.stride = args.stride.empty() ? args.kernel_size : per_axis(args.stride, axes, "stride");
    args.padding = per_axis(args.padding, axes, "padding");
    args.dilation = per_axis(args.dilation, axes, "dilation");
  }
  static Types infer(const Args& args) {
    const Type maxima = pooled_type(args.self, args.window(axes));
    return Types{maxima, {DType::Int64, maxima.shape}}.first(results);
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    return max_pool(e[args.self], args.window(axes)).first(results);
  }
};

}  // namespace detail

/// PyTorch's, over one axis.
struct MaxPool1d : detail::MaxPool<1, 1> {};
/// PyTorch's, over two axes.
struct MaxPool2d : detail::MaxPool<2, 1> {};
/// PyTorch's, over three axes.
struct MaxPool3d : detail::MaxPool<3, 1> {};
/// Also gives where each maximum lies in the flattened image.
struct MaxPool2dWithIndices : detail::MaxPool<2, 2> {};
/// Also gives where each maximum lies in the flattened volume.
struct MaxPool3dWithIndices : detail::MaxPool<3, 2> {};

/// A max pool with gaps in its window.
struct DilatedMaxPool2d : Form<MaxPool2d> {
  static bool matches(Match<MaxPool2d> pool) { return pool->dilation != Ints{1, 1}; }
};

/// PyTorch's arguments of `avg_pool2d`.
struct AvgPool2dArgs {
  Value self;
  Ints kernel_size, stride = {}, padding = {0};
  bool ceil_mode = false, count_include_pad = true;
  std::optional<Int> divisor_override = {};

  Window window() const { return detail::symmetric_window(2, kernel_size, stride, padding, {1}, ceil_mode); }
};

/// PyTorch's, with all its ways to count the padding.
struct AvgPool2d {
  using Args = AvgPool2dArgs;

  /// What the sum of each window is divided by, for an input of this height and width.
  static Reals divisors(const Args& args, const Ints& input) {
    const Reals cells = detail::covered_cells(input, args.window(), args.count_include_pad);
    return args.divisor_override ? Reals::filled(cells.length(), static_cast<double>(*args.divisor_override)) : cells;
  }
  static Type infer(const Args& args) {
    detail::require_float(args.self);
    require(args.divisor_override != 0, {"divisor_override cannot be 0"});
    return detail::pooled_type(args.self, args.window());
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    return detail::average_pool(x, args.window(), divisors(args, x.shape().last(2)));
  }
};

/// An image, and the height and width to average it to.
struct AdaptiveAvgPool2dArgs {
  Value self;
  Ints output_size;
};

/// Averages down to a given size.
struct AdaptiveAvgPool2d {
  using Args = AdaptiveAvgPool2dArgs;

  /// The first cell of window `index` of `count` over an axis of `size`, and the end of it.
  static std::pair<Int, Int> span(Int index, Int count, Int size) {
    return {index * size / count, detail::ceil_quotient((index + 1) * size, count)};
  }

  static void normalize(Args& args) { args.output_size = detail::per_axis(args.output_size, 2, "output_size"); }
  static Type infer(const Args& args) {
    detail::require_float(args.self);
    detail::require_rank(args.self, 3, 4);
    return {args.self.dtype(), args.self.shape().first(args.self.rank() - 2) + to_shape(args.output_size)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Int height = x.shape()[x.rank() - 2], width = x.shape().back();
    const Int rows = args.output_size[0], columns = args.output_size[1];
    Tensor result = e.result();
    for (Int i = 0; i < result.count(); ++i) {
      const auto [top, bottom] = span(i / columns % rows, rows, height);
      const auto [left, right] = span(i % columns, columns, width);
      const Int first = (i / (rows * columns) * height + top) * width + left;
      const Tensor cells = x.strided({bottom - top, right - left}, {width, 1}, first);
      result.set_real(i, detail::row_means(cells.reshaped({1, cells.count()})).real(0));
    }
    return result;
  }
};

/// The windows of an adaptive pool along an axis, as [windows, cells] in int32. Short ones repeat their last cell.
struct AdaptiveWindows {
  using emits = Set<Arange, SizeValue, Reshape, Add, Sub, Mul, TruncDiv, Minimum, Less>;

  Value cells, is_inside;
  Value lengths;  ///< [windows, 1]

  AdaptiveWindows(Builder<emits> b, const Size& size, Int count) {
    const Size longest = floor_div(size, count) + 2;
    require_small_table(longest * count);
    require((size.in_example() + 1) * count <= std::numeric_limits<std::int32_t>::max(), {"it has too many windows"});
    const Value length = number(b, size, DType::Int32);
    const Value scaled = mul(b, unsqueeze(b, arange(b, count), 1), length);
    const Value first = trunc_div(b, scaled, count);
    const Value last = trunc_div(b, sub(b, add(b, scaled, length), 1), count);
    const Value end = add(b, last, 1), reached = add(b, first, arange(b, longest));
    cells = minimum(b, reached, last);
    is_inside = less(b, reached, end);
    lengths = sub(b, end, first);
  }
};

/// Padding is never read: it neither wins a maximum nor counts in an average.
struct NhwcPool2dArgs {
  Value input;
  Ints kernel_size, stride;
  Ints padding = {0, 0, 0, 0};  ///< top, bottom, left, right
  Range bounds = {};            ///< a fused activation

  Window window() const { return detail::four_sided_window(kernel_size, stride, padding, {1, 1}); }
};

namespace detail {

struct NhwcPool {
  using Args = NhwcPool2dArgs;

  static Type infer(const Args& args) {
    require_float(args.input);
    require_rank(args.input, 4, 4);
    return {args.input.dtype(), slid(args.input.shape(), 1, args.window())};
  }
};

}  // namespace detail

/// A max pool with channels last, and no dilation.
struct NhwcMaxPool2d : detail::NhwcPool {
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensors pooled = detail::max_pool(e[args.input].permuted({0, 3, 1, 2}), args.window());
    return detail::clamped(pooled[0].permuted({0, 2, 3, 1}), args.bounds);
  }
};

/// An average pool with channels last. Cells of padding do not count.
struct NhwcAvgPool2d : detail::NhwcPool {
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor x = e[args.input].permuted({0, 3, 1, 2});
    const Reals divisors = detail::covered_cells(x.shape().last(2), args.window(), false);
    return detail::clamped(detail::average_pool(x, args.window(), divisors).permuted({0, 2, 3, 1}), args.bounds);
  }
};

/// The pools that a program may come with.
using PoolingOps =
    Set<MaxPool1d, MaxPool2d, MaxPool3d, MaxPool2dWithIndices, MaxPool3dWithIndices, AvgPool2d, AdaptiveAvgPool2d>;
/// The two pools with channels last.
using NhwcPools = Set<NhwcMaxPool2d, NhwcAvgPool2d>;

}  // namespace lowering

// Layers, sums and quantized tensors in the portable kernels, which want PyTorch's own layouts.
#pragma once

#include <lowering/weights/rewritten_rows.hpp>

#include "../../../ops/all.hpp"
#include "kernels.hpp"

namespace lowering::detail::executorch {

template <class Deferred>
class SpelledLayers {
 public:
  using Bias = std::optional<Slot>;

  explicit SpelledLayers(Kernels<Deferred>& code) : k_(code) {}

  /// Of matrices whose leading axes broadcast.
  Slot product(const Slot& a, const Slot& b) {
    const Counts left = k_.sizes(a), right = k_.sizes(b);
    const Count &rows = left[a.rank() - 2], &terms = left.back(), &columns = right.back();
    if (b.rank() == 2) {
      const Slot matrix = k_.view(a, {k_.product_of(left.first(a.rank() - 1)), terms});
      const Slot result = k_.call("mm.out", {a.dtype, {matrix.shape[0], columns.size}}, matrix, b);
      return k_.view(result, left.with(a.rank() - 1, columns));
    }
    const Int rank = std::max(a.rank(), b.rank());
    const auto batch_of = [&](const Counts& sizes) {
      return (Counts::filled(rank - sizes.length(), {1}) + sizes).first(rank - 2);
    };
    Counts batch = batch_of(left);
    for (const Int axis : iota(rank - 2)) batch[axis] = batch[axis].size == 1 ? batch_of(right)[axis] : batch[axis];
    const Count count = k_.product_of(batch);
    const auto stacked = [&](const Slot& x, const Counts& sizes) {
      const Slot full = k_.expanded(k_.view(x, batch_of(sizes) + sizes.last(2)), batch + sizes.last(2));
      return k_.view(full, Counts{count} + sizes.last(2));
    };
    const Slot first = stacked(a, left), second = stacked(b, right);
    const Slot result = k_.call("bmm.out", {a.dtype, {count.size, rows.size, columns.size}}, first, second);
    return k_.view(result, batch + Counts{rows, columns});
  }

  Slot linear(const Slot& x, const Slot& weight, const Bias& bias) {
    const Counts sizes = k_.sizes(x);
    const Slot matrix = k_.view(x, {k_.product_of(sizes.first(x.rank() - 1)), sizes.back()});
    Slot result = product(matrix, k_.transposed(weight));
    if (bias) result = k_.map("add.out", result, *bias, 1);
    return k_.view(result, sizes.with(x.rank() - 1, k_.size(weight, 0)));
  }

  /// The weight is OIHW.
  Slot convolution(const Slot& x, const Slot& weight, const Bias& bias, const Window& window, const Shape& result) {
    const Slot image = channels_first(padded(x, window, 0));
    const Ints stride{window[0].stride, window[1].stride}, dilation{window[0].dilation, window[1].dilation};
    const Int groups = floor_div(x.shape[3], weight.shape[1]).fixed();
    return channels_last(k_.call("convolution.out", channels_first(x.dtype, result), image, weight, bias, stride,
                                 Ints{0, 0}, dilation, false, Ints{0, 0}, groups));
  }

  /// The weight is OHWI.
  Slot transposed_convolution(const Slot& x, const Slot& weight, const Bias& bias, const Ints& stride,
                              const Shape& result) {
    const Slot image = channels_first(x), kernel = k_.permuted(weight, {3, 0, 1, 2});
    return channels_last(k_.call("convolution.out", channels_first(x.dtype, result), image, kernel, bias, stride,
                                 Ints{0, 0}, Ints{1, 1}, true, Ints{0, 0}, 1));
  }

  Slot max_pool(const Slot& x, const NhwcPool2dArgs& pool, const Shape& result) {
    const Slot image = channels_first(padded(x, pool.window(), is_float(x.dtype) ? -infinity : lowest_of(x.dtype)));
    const Slots both = k_.call_for_two("max_pool2d_with_indices.out", channels_first(x.dtype, result),
                                       channels_first(DType::Int64, result), image, pool.kernel_size, pool.stride,
                                       Ints{0, 0}, Ints{1, 1}, false);
    return channels_last(both[0]);
  }

  /// The kernel has no padding that differs by side. Pooling ones tells what share of each window is no padding.
  Slot average_pool(const Slot& x, const NhwcPool2dArgs& pool, const Shape& result) {
    const auto averaged = [&](const Slot& cells) {
      return k_.call("avg_pool2d.out", channels_first(x.dtype, result), channels_first(padded(cells, pool.window(), 0)),
                     pool.kernel_size, pool.stride, Ints{0, 0}, false, true, std::nullopt);
    };
    const Slot means = averaged(x);
    if (detail::all_are(pool.padding, 0)) return channels_last(means);
    return channels_last(k_.map("div.out", means, averaged(k_.map("full_like.out", x, 1, std::nullopt))));
  }

  Slot resized(const Slot& x, const Counts& sizes, bool align_corners) {
    const Type result{x.dtype, {x.shape[0], x.shape[3], sizes[0].size, sizes[1].size}};
    return channels_last(
        k_.call("upsample_bilinear2d.vec_out", result, channels_first(x), sizes, align_corners, std::nullopt));
  }

  /// Stored numbers as the real ones.
  Slot dequantized(const Slot& x, const Quantization& q, DType dtype) {
    require(q.block_size == 1, {"quantization by blocks cannot be written"});
    const auto by_channel = [&](const Reals& numbers) {
      const Ints shape = q.per_tensor() ? Ints{} : Ints{numbers.length()} + Ints::filled(x.rank() - q.axis - 1, 1);
      return Slot::of(Tensor(dtype, shape, numbers));
    };
    Slot steps = as_floats(x, dtype);
    if (!detail::all_are(q.zero_points, 0))
      steps = k_.map("sub.out", steps, by_channel({q.zero_points.begin(), q.zero_points.end()}), 1);
    return k_.map("mul.out", steps, by_channel(q.scales));
  }

  Slot quantized(const Slot& x, const Quantization& q) {
    require(q.per_tensor(), {"only a weight can have a scale for each channel"});
    const Slot steps = k_.map("round.out", k_.map("mul.Scalar_out", x, 1 / q.scales[0]));
    return k_.saturated(k_.map("add.Scalar_out", steps, q.zero_points[0], 1), q.storage);
  }

  /// The real numbers of a weight whose runs have a scale each. With `rows`, only of those.
  Slot scaled_integers(const Slot& integers, const Slot& scales, const std::optional<Slot>& rows = {}) {
    require(integers.is_constant() && scales.is_constant(), {"its weight and its scales must be constants"});
    const Int height = integers.shape[0].fixed(), runs = scales.data.count() / height;
    const Int length = integers.data.count() / scales.data.count();
    const Slot steps = as_floats(Slot::of(integers.data.reshaped({height, runs * length})), DType::Float32, rows);
    const Slot factors = as_floats(Slot::of(scales.data.reshaped({height, runs})), DType::Float32, rows);
    const Count count = k_.size(steps, 0);
    const Slot by_run = k_.view(steps, {count, {runs}, {length}});
    const Slot reals = k_.map("mul.out", by_run, k_.view(factors, {count, {runs}, {1}}));
    return k_.view(reals, k_.sizes(integers).with(0, count));
  }

  /// The kernel for sums adds in float32, whatever the dtype. That for running sums is exact, so this takes its last.
  Slot exact_sum(Slot x, const Ints& axes, bool keeps_axes) {
    const Ints none = Ints::filled(x.rank(), 0);
    for (const Int axis : axes) {
      if (!never_above(1, x.shape[axis])) x = k_.padded(x, none.with(axis, 1), none, Tensor(x.dtype, {}));
      x = k_.sliced(k_.call("cumsum.out", x.type(), x, axis, x.dtype), axis, {-1}, {INT32_MAX}, 1, 1);
    }
    return keeps_axes ? x : k_.view(x, k_.sizes(x).picked(other_axes(axes, x.rank())));
  }

 private:
  static Type channels_first(DType dtype, const Shape& nhwc) { return {dtype, nhwc.picked({0, 3, 1, 2})}; }
  Slot channels_first(const Slot& x) { return k_.permuted(x, {0, 3, 1, 2}); }
  Slot channels_last(const Slot& x) { return k_.permuted(x, {0, 2, 3, 1}); }

  Slot padded(const Slot& x, const Window& window, double value) {
    return k_.padded(x, {0, window[0].before, window[1].before, 0}, {0, window[0].after, window[1].after, 0},
                     Tensor(x.dtype, {}, Reals{value}));
  }

  /// int4 is stored as XNNPACK has it, so that a table which is also a layer's weight is in the file once.
  Slot as_floats(const Slot& x, DType dtype, const std::optional<Slot>& rows = {}) {
    const auto picked = [&](const Slot& all) { return k_.cast(rows ? k_.gathered(all, 0, *rows) : all, dtype); };
    if (x.dtype != DType::Int4) return picked(x);
    const Int height = x.rank() > 0 ? x.shape[0].fixed() : 1, length = x.data.count() / height;
    if (length % 2 != 0) return picked(Slot::of(x.data.cast(DType::Int8)));
    const Slot pairs = picked(Slot::of(detail::unsigned_nibbles(x.data.reshaped({height, length}))));
    const Slot high = k_.map("floor.out", k_.map("mul.Scalar_out", pairs, 1.0 / 16));
    const Slot low = k_.map("sub.out", pairs, high, 16);
    const Slot both = k_.call("stack.out", {dtype, pairs.shape + Shape{2}}, Slots{low, high}, 2);
    return k_.view(k_.map("sub.Scalar_out", both, 8, 1), k_.sizes(x).with(0, k_.size(pairs, 0)));
  }

  Kernels<Deferred>& k_;  // NOLINT(*-avoid-const-or-ref-data-members): it lives for one call
};

}  // namespace lowering::detail::executorch

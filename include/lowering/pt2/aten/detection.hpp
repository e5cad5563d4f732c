// torchvision's operators for detectors.
#pragma once

#include "sorting.hpp"

namespace lowering::detail::aten {

struct SuppressArgs {
  Value dets, scores;
  double iou_threshold;
};

/// A last box with no area is always kept, and is not counted. So no runtime is asked to sort or suppress nothing.
inline Value spell_nms(const SuppressArgs& args, const Speller& b) {
  require(args.iou_threshold >= 0, {"its threshold cannot be negative"});
  const Size count = args.scores.size(0);
  const Value order = sorted_positions(b, pad_axis(b, real(args.scores)(b), 0, 0, 1, -infinity), count + 1, true);
  Values kept{arange(b, count + 1), number(b, count + 1, DType::Int32)};
  if (args.iou_threshold < 1)
    kept = suppress(b, gather(b, pad_axis(b, real(args.dets)(b), 0, 0, 1), 0, order), args.iou_threshold);
  const Size size = b.size_from(sub(b, kept[1], 1), b.recorded().shape[0], count);
  return slice(b, cast(b, gather(b, order, 0, kept[0]), DType::Int64), 0, 0, size);
}

/// A cell of an axis, and its share of a sample.
struct Neighbour {
  Formula cell, weight;
};

/// Both neighbours of a place, which must lie from 0 to `last`.
inline List<Neighbour> neighbours_of(const Formula& place, const Size& last) {
  const Formula left = floor(place), cell = cast(left, DType::Int32), share = place - left;
  return {{cell, 1 - share}, {minimum(cell + 1, last), share}};
}

/// A NaN becomes 0, so that it cannot make an index out of range.
inline Formula from_zero_to(const Formula& place, const Size& last) {
  return where(place > 0, minimum(place, last), 0);
}

/// Of `image`, [batch, height, width, channels]. The others broadcast, and have a last axis of 1 for the channels.
inline Formula interpolated(AnyBuilder b, Value image, const Formula& batch, const List<Neighbour>& rows,
                            const List<Neighbour>& columns) {
  const Value pixels = merge_axes(b, image, 0, 3);
  require(pixels.size(0).in_example() <= std::numeric_limits<std::int32_t>::max(), {"its offsets do not fit in int32"});
  std::optional<Formula> total;
  for (const Neighbour& row : rows) {
    const Formula first = (batch * image.size(1) + row.cell) * image.size(2);
    for (const Neighbour& column : columns) {
      const Formula term =
          gather(b, pixels, 0, squeeze(b, (first + column.cell)(b), -1)) * (row.weight * column.weight);
      total = total ? *total + term : term;
    }
  }
  return total.value();
}

struct RoiAlignArgs {
  Value input, rois;
  double spatial_scale;
  Int pooled_height, pooled_width, sampling_ratio;
  bool aligned;
};

/// The bins of each region along one axis of the image. Tensors are [regions, 1, 1, 1].
class RegionAxis {
 public:
  RegionAxis(AnyBuilder b, const RoiAlignArgs& args, Int axis)
      : b_(b),
        size_(args.input.size(axis)),
        bins_(axis == 2 ? args.pooled_height : args.pooled_width),
        start_(edge(b, args, 4 - axis)),
        bin_(0) {
    const Formula length = edge(b, args, 6 - axis) - start_;
    bin_ = (args.aligned ? length : maximum(length, 1)) / bins_;
  }

  static Formula column(AnyBuilder b, const RoiAlignArgs& args, Int index) {
    return real(reshape(b, slice(b, args.rois, 1, index, 1), {args.rois.size(0), 1, 1, 1}));
  }

  /// For `count` samples in each bin, which run along `axis`.
  List<Neighbour> samples(Int count, Int axis) const {
    const Formula index = along_axis(b_, arange(b_, bins_ * count), axis, 4), bin = quotient(index, count);
    const Formula place = place_of(bin, index - bin * count, count);
    List<Neighbour> both = neighbours_of(from_zero_to(place, size_ - 1), size_ - 1);
    for (Neighbour& each : both) each.weight = each.weight * is_inside(place);
    return both;
  }

  /// [regions, bins, cells]: each cell's share of a bin that has a sample for each cell that it spans. Those lie more
  /// than half a cell apart, so only a few can be near a cell.
  Value shares() const {
    constexpr Int candidates = 6;
    const Formula count = applied<Ceil>(bin_), bin = along_axis(b_, arange(b_, bins_), 1, 4);
    const Formula cell = along_axis(b_, arange(b_, size_), 2, 4), step = maximum(bin_ / maximum(count, 1), 0.5);
    const Formula first = floor((cell - 1 - (start_ + bin * bin_)) / step - 0.5);
    const Formula sample = maximum(minimum(first, count - 1), 0) + arange(b_, candidates);
    const Formula place = place_of(bin, sample, maximum(count, 1));
    const Formula weight = maximum(1 - abs(from_zero_to(place, size_ - 1) - cell), 0) / maximum(count, 1);
    return sum(where(is_inside(place) && sample < count, weight, 0), {3})(b_);
  }

 private:
  static Formula edge(AnyBuilder b, const RoiAlignArgs& args, Int index) {
    return column(b, args, index) * args.spatial_scale - (args.aligned ? 0.5 : 0);
  }

  Formula place_of(const Formula& bin, const Formula& sample, const Formula& count) const {
    return start_ + bin * bin_ + (sample + 0.5) * bin_ / count;
  }

  Formula is_inside(const Formula& place) const { return place >= -1 && place <= size_; }

  AnyBuilder b_;
  Size size_;
  Int bins_;
  Formula start_, bin_;
};

/// Two products with the whole image. A share of 0 would make NaN of a cell that is not finite, so the largest float
/// stands in for that. The bins that it swells then get what was taken off.
inline Value pooled_by_shares(AnyBuilder b, Value image, const Formula& batch, const RegionAxis& rows,
                              const RegionAxis& columns) {
  const double largest = highest_of(DType::Float32), swollen = 0x1p64;
  const Value finite = where(is_nan(image), largest, clamp(b, image, {-largest, largest}))(b);
  const Formula is_own = equal(batch, along_axis(b, arange(b, image.size(0)), 2, 4));
  const Value down = merge_axes(b, (unsqueeze(b, rows.shares(), 2) * is_own)(b), 2, 4);
  const Value lines = b.make<MatMul>({down, merge_axes(b, merge_axes(b, finite, 2, 4), 0, 2)});
  const Value across = unsqueeze(b, columns.shares(), 1);
  const Value pooled = b.make<MatMul>({across, reshape(b, lines, lines.shape().first(2) + image.shape().from(2))});
  return where(abs(pooled) > swollen, pooled + sum(image - finite, {0, 1, 2}), pooled)(b);
}

inline Value spell_roi_align(const RoiAlignArgs& args, const Speller& b) {
  require_rank(args.input, 4, 4);
  const Value image = to_nhwc(b, real(args.input)(b));
  const Formula batch = cast(RegionAxis::column(b, args, 0), DType::Int32);
  const RegionAxis rows(b, args, 2), columns(b, args, 3);
  Value pooled;
  if (const Int count = args.sampling_ratio; count > 0) {
    const List<Neighbour> down = rows.samples(count, 1);
    pooled = interpolated(b, image, batch, down, columns.samples(count, 2))(b);
    if (count > 1) pooled = b.make<NhwcAvgPool2d>({pooled, {count, count}, {count, count}});
  } else {
    pooled = pooled_by_shares(b, image, batch, rows, columns);
  }
  return as_recorded(b, permute(b, pooled, {0, 3, 1, 2}));
}

struct DeformArgs {
  Value input, weight, offset, mask, bias;
  Int stride_h, stride_w, pad_h, pad_w, dilation_h, dilation_w, groups, offset_groups;
  bool use_mask;
};

/// Samples each tap of each window, in an image with a border of zeros. An ordinary convolution then weighs the taps.
inline Value spell_deform_conv2d(const DeformArgs& args, const Speller& b) {
  require_rank(args.input, 4, 4);
  const Shape &shape = args.input.shape(), kernel = args.weight.shape().from(2), windows = args.offset.shape().from(2);
  const Size planes = shape[0] * args.offset_groups, taps = element_count(kernel), count = element_count(windows);
  const Value grouped = reshape(b, args.input, {planes, floor_div(shape[1], args.offset_groups), shape[2], shape[3]});
  const Value image = pad(b, to_nhwc(b, grouped), {0, 1, 1, 0}, {0, 1, 1, 0});
  const Value offsets = reshape(b, args.offset, {planes, taps, 2, count});
  const auto along = [&](Int axis, Int stride, Int padding, Int dilation) {
    const Value tap = reshape(b, expand(b, positions(b, kernel, axis), kernel), {taps, 1, 1});
    const Value window = reshape(b, expand(b, positions(b, windows, axis), windows), {count, 1});
    const Formula place =
        window * stride + tap * dilation - padding + real(unsqueeze(b, select(b, offsets, 2, axis), -1));
    return neighbours_of(from_zero_to(place + 1, shape[2 + axis] + 1), shape[2 + axis] + 1);
  };
  const List<Neighbour> rows = along(0, args.stride_h, args.pad_h, args.dilation_h);
  const List<Neighbour> columns = along(1, args.stride_w, args.pad_w, args.dilation_w);
  Formula samples = interpolated(b, image, along_axis(b, arange(b, planes), 0, 4), rows, columns);
  if (args.use_mask) samples = samples * reshape(b, args.mask, {planes, taps, count, 1});
  const Value patches =
      reshape(b, permute(b, as_recorded(b, samples), {0, 3, 2, 1}), {shape[0], shape[1], count, taps});
  const Value weight = reshape(b, args.weight, args.weight.shape().first(2) + Shape{1, taps});
  return shaped_as_recorded(
      b, b.make<Conv2d>({.input = patches, .weight = weight, .bias = args.bias, .groups = args.groups}));
}

template <class Deferred = void>
void add_detection(Registry& r) {
  r.add("torchvision::nms", &spell_nms);
  r.add("torchvision::roi_align", &spell_roi_align);
  r.add("torchvision::deform_conv2d", &spell_deform_conv2d);
}

}  // namespace lowering::detail::aten

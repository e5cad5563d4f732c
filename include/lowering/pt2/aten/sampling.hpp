// grid_sample, as a weighted sum of gathers, and the grids of affine maps.
#pragma once

#include "matrices.hpp"
#include "resizing.hpp"

namespace lowering::detail::aten {

struct GridSampleArgs {
  Value input, grid;
  Int interpolation_mode, padding_mode;
  bool align_corners;
};

/// Finds the cells that a grid reads along one axis of the image.
class SampledAxis {
 public:
  // PyTorch's codes for the modes.
  static constexpr Int bilinear = 0, nearest = 1;
  static constexpr Int zeros = 0, reflection = 2;

  struct Tap {
    Formula cell, weight;
  };

  SampledAxis(const GridSampleArgs& args, Size size) : args_(&args), size_(std::move(size)) {}

  /// `coordinate` runs from -1 to 1 across the image.
  List<Tap> taps(const Formula& coordinate) const {
    const Formula place =
        args_->align_corners ? (coordinate + 1) * 0.5 * (size_ - 1) : ((coordinate + 1) * size_ - 1) * 0.5;
    if (args_->interpolation_mode == nearest) return {{cell(round(folded(place))), 1}};
    if (args_->interpolation_mode == bilinear) {
      const Formula inside = folded(place), left = floor(inside), share = inside - left;
      return {{cell(left), 1 - share}, {cell(left + 1), share}};
    }
    const Formula left = floor(place), share = place - left;
    return {{cell(folded(left - 1)), outer_cubic(share + 1, cubic_sharpness)},
            {cell(folded(left)), inner_cubic(share, cubic_sharpness)},
            {cell(folded(left + 1)), inner_cubic(1 - share, cubic_sharpness)},
            {cell(folded(left + 2)), outer_cubic(2 - share, cubic_sharpness)}};
  }

 private:
  /// Brings a place outside the image back in, as the padding mode says.
  Formula folded(Formula place) const {
    if (args_->padding_mode == zeros) return place;
    if (args_->padding_mode == reflection) {
      const double edge = args_->align_corners ? 0 : -0.5;
      const Size period = max(size_ - (args_->align_corners ? 1 : 0), 1) * 2;
      const Formula from_edge = place - edge;
      place = abs(from_edge - floor(from_edge / period + 0.5) * period) + edge;
    }
    return within(place, 0, size_ - 1);
  }

  /// With padding of zeros, the image has a border of one cell, which stands for everything outside.
  Formula cell(const Formula& whole) const {
    return cast(args_->padding_mode == zeros ? within(whole + 1, 0, size_ + 1) : within(whole, 0, size_ - 1),
                DType::Int32);
  }

  /// A NaN becomes `low`, so that it cannot make an index out of range.
  static Formula within(const Formula& x, double low, const Size& high) {
    return where(x > low, minimum(x, high), low);
  }

  const GridSampleArgs* args_;
  Size size_;
};

inline Value spell_grid_sample(const GridSampleArgs& args, const Speller& b) {
  require_rank(args.input, 4, 5);
  const Int axes = args.input.rank() - 2;
  const Ints border = Ints{0} + Ints::filled(axes, args.padding_mode == SampledAxis::zeros ? 1 : 0) + Ints{0};
  const Value image = pad(b, move_axis(b, args.input, 1, -1), border, border);
  const Value pixels = merge_axes(b, image, 0, axes + 1);
  require(pixels.size(0).in_example() <= std::numeric_limits<std::int32_t>::max(), {"its offsets do not fit in int32"});

  List<SampledAxis::Tap> corners{{positions(b, args.grid.shape(), 0), 1}};
  for (Int axis = 0; axis < axes; ++axis) {
    const Formula coordinate = real(slice(b, args.grid, -1, axes - 1 - axis, 1));  // the grid lists x first
    const List<SampledAxis::Tap> taps = SampledAxis(args, args.input.size(2 + axis)).taps(coordinate);
    List<SampledAxis::Tap> more;
    for (const auto& corner : corners) {
      const Formula row = corner.cell * image.size(1 + axis);
      for (const auto& tap : taps) more.push_back({row + tap.cell, corner.weight * tap.weight});
    }
    corners = more;
  }
  Formula total = 0;
  for (const auto& corner : corners) {
    const Value read = gather(b, pixels, 0, squeeze(b, corner.cell(b), -1));
    total = corners.size() == 1 ? read : total + read * corner.weight;
  }
  return move_axis(b, as_recorded(b, total), -1, 1);
}

struct AffineGridArgs {
  Value theta;
  Shape size;
  bool align_corners;
};

inline Value spell_affine_grid(const AffineGridArgs& args, const Speller& b) {
  require(args.size.size() == 4 || args.size.size() == 5, {"it takes four or five sizes"});
  const Shape image = args.size.from(2);
  const DType dtype = args.theta.dtype();
  Values coordinates;
  for (Int axis = image.length() - 1; axis >= 0; --axis) {
    const Formula centred = cast(positions(b, image, axis) * 2 + 1 - image[axis], dtype);
    coordinates.push_back(
        expand(b, (centred / (args.align_corners ? max(image[axis] - 1, 1) : image[axis]))(b), image));
  }
  coordinates.push_back(full(b, image, 1, dtype));
  const Value points = merge_axes(b, stack(b, coordinates, -1), 0, image.length());
  return shaped_as_recorded(b, transpose(b, linear(b, args.theta, points, {})));
}

template <class Deferred = void>
void add_sampling(Registry& r) {
  r.add("grid_sampler grid_sampler_2d grid_sampler_3d", &spell_grid_sample);
  r.add("affine_grid_generator", &spell_affine_grid);
}

}  // namespace lowering::detail::aten

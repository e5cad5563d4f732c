// Interpolation.
#pragma once

#include "assembly.hpp"
#include "formula.hpp"

namespace lowering::detail::aten {

struct UpsampleArgs {
  OptionalValue input, self;
  Shape output_size;
  bool align_corners = false;
  Reals scale_factors;
  std::optional<double> scales, scales_d, scales_h, scales_w;

  Value operand() const { return first_given({input, self}); }

  /// The factor that the user gave for an axis of the operand.
  std::optional<double> factor(Int axis) const {
    const Int from_end = operand().rank() - 1 - axis;
    if (axis - 2 < scale_factors.length()) return scale_factors[axis - 2];
    if (from_end == 0) return scales ? scales : scales_w;
    return from_end == 1 ? scales_h : scales_d;
  }

  bool is_fixed(const Speller& b, Int axis) const {
    require(b.recorded().rank() == operand().rank(), {"it cannot resize ", operand().type()});
    return operand().size(axis).is_fixed() && b.recorded().shape[axis].is_fixed();
  }

  AxisScale scale(const Speller& b, Int axis) const {
    require(is_fixed(b, axis) && operand().size(axis) != 0, {"it cannot resize ", operand().type()});
    return {operand().size(axis).fixed(), b.recorded().shape[axis].fixed(), align_corners, factor(axis)};
  }
};

// Keys' cubic kernel, for distances up to 1 and from 1 to 2. A Number is a double or a Formula.
inline constexpr double cubic_sharpness = -0.75;

template <class Number>
Number inner_cubic(const Number& x, double a) {
  return (x * (a + 2) - (a + 3)) * x * x + 1;
}

template <class Number>
Number outer_cubic(const Number& x, double a) {
  return (((x - 5) * x + 8) * x - 4) * a;
}

inline double cubic(double distance, double a) {
  if (distance >= 2) return 0;
  return distance <= 1 ? inner_cubic(distance, a) : outer_cubic(distance, a);
}

inline Resampling cubic_resampling(const AxisScale& axis) {
  require_small_table(axis.output);
  Resampling table{List<Ints>::filled(4, {}), List<Reals>::filled(4, {})};
  for (Int i = 0; i < axis.output; ++i) {
    const double position = axis.source(i);
    for (Int tap = 0; tap < 4; ++tap) {
      const double cell = std::floor(position) + static_cast<double>(tap - 1);
      table.indices[tap].push_back(axis.inside(cell));
      table.weights[tap].push_back(cubic(std::abs(position - cell), cubic_sharpness));
    }
  }
  return table;
}

/// The kernel widens with the factor that an axis shrinks by. What of it falls outside is left out of the average.
template <bool is_cubic>
Resampling antialiased_resampling(const AxisScale& axis) {
  if (axis.input == axis.output) return {{iota(axis.output)}, {}};
  const double stretch = std::max(axis.step(), 1.0F), reach = stretch * (is_cubic ? 2 : 1);
  const Int taps = std::min(truncate(std::ceil(2 * reach)), axis.input);
  require_small_table(Size(axis.output) * taps);
  require(taps <= limits::unrolled_steps, {"it would take ", taps, " taps, and the limit is ", limits::unrolled_steps});
  Resampling table{List<Ints>::filled(taps, {}), List<Reals>::filled(taps, {})};
  for (Int i = 0; i < axis.output; ++i) {
    const double centre = axis.step() * (static_cast<double>(i) + 0.5);
    const Int first = std::clamp<Int>(truncate(centre - reach + 0.5), 0, axis.input - taps);
    double total = 0;
    for (Int tap = 0; tap < taps; ++tap) {
      const double distance = std::abs(static_cast<double>(first + tap) + 0.5 - centre) / stretch;
      table.indices[tap].push_back(first + tap);
      table.weights[tap].push_back(is_cubic ? cubic(distance, -0.5) : std::max(1 - distance, 0.0));
      total += table.weights[tap].back();
    }
    for (Reals& weights : table.weights) weights.back() /= total != 0 ? total : 1;
  }
  return table;
}

/// What AxisScale and the tables do, at run time, for an axis with a dynamic size. Tensors are [outputs, taps].
class DynamicAxis {
 public:
  DynamicAxis(const Speller& b, const UpsampleArgs& args, Int axis)
      : b_(b),
        axis_(axis),
        input_(args.operand().size(axis)),
        output_(b.recorded().shape[axis]),
        align_corners_(args.align_corners),
        factor_(args.factor(axis).value_or(0)),
        index_(cast(unsqueeze(b, arange(b, output_), 1), DType::Float32)) {}

  Value nearest(Value x, bool exact) const {
    return gather(b_, x, axis_, flatten(b_, inside(floor((index_ + (exact ? 0.5 : 0)) * step()))));
  }

  Value linear(Value x) const {
    const Formula place = maximum(where(equal(cast(input_, DType::Int32), output_), index_, source()), 0),
                  left = floor(place);
    const Formula tap = arange(b_, 2);
    return weighted(x, left + tap, where(tap > 0, place - left, 1 - (place - left)));
  }

  Value cubic(Value x) const {
    const Formula cell = floor(source()) + arange(b_, 4) - 1;
    return weighted(x, cell, kernel(abs(source() - cell), cubic_sharpness));
  }

  Value antialiased(Value x, bool is_cubic) const {
    const Int radius = is_cubic ? 2 : 1;
    const Size ratio = ceil_div(input_, max(output_ - (align_corners_ ? 1 : 0), 1));
    const Size widest = factor_ > 0 && !align_corners_ ? Size(truncate(std::ceil(1 / factor_))) : ratio;
    const Formula scale = where(equal(cast(input_, DType::Int32), output_), 1, step());
    const Formula stretch = maximum(scale, 1), centre = (index_ + 0.5) * scale;
    const Formula cell = maximum(floor(centre - stretch * radius + 0.5), 0) + arange(b_, widest * 2 * radius + 1);
    const Formula distance = abs(cell + 0.5 - centre) / stretch;
    const Formula weight = where(cell < input_, is_cubic ? kernel(distance, -0.5) : maximum(1 - distance, 0), 0);
    return weighted(x, cell, weight / sum(weight, {1}, true));
  }

 private:
  Formula step() const {
    if (align_corners_) return cast(input_ - 1, DType::Float32) * min(output_ - 1, 1) / max(output_ - 1, 1);
    return factor_ > 0 ? cast(1 / factor_, DType::Float32) : cast(input_, DType::Float32) / output_;
  }

  Formula source() const { return align_corners_ ? step() * index_ : step() * (index_ + 0.5) - 0.5; }

  static Formula kernel(const Formula& distance, double a) {
    return where(distance <= 1, inner_cubic(distance, a), where(distance < 2, outer_cubic(distance, a), 0));
  }

  Value inside(const Formula& cell) const { return cast(maximum(minimum(cell, input_ - 1), 0), DType::Int32)(b_); }

  Value weighted(Value x, const Formula& cell, const Formula& weight) const {
    const Value cells = inside(cell), weights = cast(weight, x.dtype())(b_);
    const Value shaped = reshape(b_, weights, cells.shape() + Shape::filled(x.rank() - axis_ - 1, 1));
    return sum(gather(b_, x, axis_, cells) * shaped, {axis_ + 1})(b_);
  }

  AnyBuilder b_;
  Int axis_;
  Size input_, output_;
  bool align_corners_;
  double factor_;
  Formula index_;
};

template <bool exact>
Value spell_nearest(const UpsampleArgs& args, const Speller& b) {
  Value x = args.operand();
  for (Int axis = 2; axis < x.rank(); ++axis) {
    const double factor = args.factor(axis).value_or(0);
    if (args.is_fixed(b, axis)) {
      x = resample(b, x, axis, nearest_resampling(args.scale(b, axis), exact));
    } else if (factor >= 1 && factor == std::floor(factor)) {
      x = repeat_axis(b, x, axis, truncate(factor), true);
    } else {
      x = DynamicAxis(b, args, axis).nearest(x, exact);
    }
  }
  return x;
}

template <bool is_cubic, bool antialiases>
Value resampled_along(const Speller& b, const UpsampleArgs& args, Value x, Int axis) {
  if (!args.is_fixed(b, axis)) {
    const DynamicAxis dynamic(b, args, axis);
    if (antialiases) return dynamic.antialiased(x, is_cubic);
    return is_cubic ? dynamic.cubic(x) : dynamic.linear(x);
  }
  const AxisScale scale = args.scale(b, axis);
  if (antialiases) return resample(b, x, axis, antialiased_resampling<is_cubic>(scale));
  return resample(b, x, axis, is_cubic ? cubic_resampling(scale) : linear_resampling(scale));
}

/// PyTorch resizes bytes along the width first, and rounds them after each axis.
template <bool is_cubic, bool antialiases>
Value spell_resampled(const UpsampleArgs& args, const Speller& b) {
  const bool is_of_bytes = args.operand().dtype() == DType::UInt8;
  if (!is_of_bytes) require_float(args.operand());
  Value x = real(args.operand())(b);
  const Ints axes = iota(2, x.rank());
  for (const Int axis : is_of_bytes ? axes.reversed() : axes) {
    x = resampled_along<is_cubic, antialiases>(b, args, x, axis);
    if (is_of_bytes) x = clamp(b, floor(x + 0.5)(b), {0, 255});
  }
  return as_recorded(b, x);
}

/// Whether the scale of an axis is the ratio of its sizes, as the formats' own operators have it.
inline bool follows_sizes(const Speller& b, const UpsampleArgs& args, Int axis) {
  if (!args.is_fixed(b, axis)) {
    const double factor = args.factor(axis).value_or(0);
    return args.align_corners || factor == std::floor(factor);
  }
  const AxisScale given = args.scale(b, axis);
  return given.step() == AxisScale{given.input, given.output, given.align_corners}.step();
}

inline Value spell_linear_resize(const UpsampleArgs& args, const Speller& b) {
  const Value x = args.operand();
  if (x.rank() != 4 || !is_float(x.dtype()) || !follows_sizes(b, args, 2) || !follows_sizes(b, args, 3))
    return spell_resampled<false, false>(args, b);
  const Shape sizes = b.recorded().shape.from(2);
  const Value image = to_nhwc(b, x);
  const Value resized = is_fixed(sizes)
                            ? b.make<NhwcResizeBilinear>({image, fixed(sizes), args.align_corners})
                            : b.make<DynamicResizeBilinear>({image, size_vector(b, sizes), sizes, args.align_corners});
  return permute(b, resized, {0, 3, 1, 2});
}

template <class Deferred = void>
void add_resizing(Registry& r) {
  r.add("upsample_nearest1d upsample_nearest2d upsample_nearest3d", &spell_nearest<false>);
  r.add("_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d", &spell_nearest<true>);
  r.add("upsample_linear1d upsample_bilinear2d upsample_trilinear3d", &spell_linear_resize);
  r.add("upsample_bicubic2d", &spell_resampled<true, false>);
  r.add("_upsample_bilinear2d_aa", &spell_resampled<false, true>);
  r.add("_upsample_bicubic2d_aa", &spell_resampled<true, true>);
}

}  // namespace lowering::detail::aten

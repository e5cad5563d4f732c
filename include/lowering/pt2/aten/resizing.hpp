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

  AxisScale scale(const Speller& b, Int axis) const {
    require(b.recorded().rank() == operand().rank() && operand().size(axis) != 0,
            {"it cannot resize ", operand().type()});
    return {operand().size(axis).fixed(), b.recorded().shape[axis].fixed(), align_corners, factor(axis)};
  }
};

template <bool exact>
Value spell_nearest(const UpsampleArgs& args, const Speller& b) {
  Value x = args.operand();
  for (Int axis = 2; axis < x.rank(); ++axis) {
    const double factor = args.factor(axis).value_or(0);
    const bool repeats = !x.size(axis).is_fixed() && factor >= 1 && factor == std::floor(factor);
    x = repeats ? repeat_axis(b, x, axis, truncate(factor), true)
                : resample(b, x, axis, nearest_resampling(args.scale(b, axis), exact));
  }
  return x;
}

inline Value spell_linear_resize(const UpsampleArgs& args, const Speller& b) {
  Value x = args.operand();
  require_float(x);
  const auto follows_sizes = [&](Int axis) {
    const AxisScale given = args.scale(b, axis);
    return given.step() == AxisScale{given.input, given.output, given.align_corners}.step();
  };
  if (x.rank() == 4 && follows_sizes(2) && follows_sizes(3)) {
    const Value resized =
        b.make<NhwcResizeBilinear>({to_nhwc(b, x), fixed(b.recorded().shape.from(2)), args.align_corners});
    return permute(b, resized, {0, 3, 1, 2});
  }
  for (Int axis = 2; axis < x.rank(); ++axis) x = resample(b, x, axis, linear_resampling(args.scale(b, axis)));
  return x;
}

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

template <Resampling (*table)(const AxisScale&)>
Value spell_resampled(const UpsampleArgs& args, const Speller& b) {
  require_float(args.operand());
  Value x = real(args.operand())(b);
  for (Int axis = 2; axis < x.rank(); ++axis) x = resample(b, x, axis, table(args.scale(b, axis)));
  return as_recorded(b, x);
}

template <class Deferred = void>
void add_resizing(Registry& r) {
  r.add("upsample_nearest1d upsample_nearest2d upsample_nearest3d", &spell_nearest<false>);
  r.add("_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d", &spell_nearest<true>);
  r.add("upsample_linear1d upsample_bilinear2d upsample_trilinear3d", &spell_linear_resize);
  r.add("upsample_bicubic2d", &spell_resampled<cubic_resampling>);
  r.add("_upsample_bilinear2d_aa", &spell_resampled<antialiased_resampling<false>>);
  r.add("_upsample_bicubic2d_aa", &spell_resampled<antialiased_resampling<true>>);
}

}  // namespace lowering::detail::aten

// Interpolation.
#pragma once

#include "assembly.hpp"

namespace lowering::detail::aten {

struct UpsampleArgs {
  OptionalValue input, self;
  Shape output_size;
  bool align_corners = false;
  Reals scale_factors;
  std::optional<double> scales, scales_d, scales_h, scales_w;

  Value operand() const {
    require(input || self, {"its operand is missing"});
    return input ? *input : *self;
  }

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

inline void add_resizing(Registry& r) {
  r.add("upsample_nearest1d upsample_nearest2d upsample_nearest3d", &spell_nearest<false>);
  r.add("_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d", &spell_nearest<true>);
  r.add("upsample_linear1d upsample_bilinear2d upsample_trilinear3d", &spell_linear_resize);
}

}  // namespace lowering::detail::aten

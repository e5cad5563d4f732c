// Pools.
#pragma once

#include "formula.hpp"

namespace lowering::detail::aten {

inline Values spell_max_pool1d_with_indices(const MaxPoolArgs& args, const Speller& b) {
  const WindowAxis w = args.window(1)[0];
  Values results = b.make_all<MaxPool2dWithIndices>(
      {unsqueeze(b, args.self, -2), {1, w.kernel}, {1, w.stride}, {0, w.before}, {1, w.dilation}, w.ceil_mode});
  for (Value& each : results) each = squeeze(b, each, -2);
  return results;
}

inline Value spell_avg_pool1d(const AvgPool2dArgs& args, const Speller& b) {
  const WindowAxis w = symmetric_window(1, args.kernel_size, args.stride, args.padding, {1})[0];
  const Value row = unsqueeze(b, args.self, -2);
  return squeeze(
      b, b.make<AvgPool2d>({row, {1, w.kernel}, {1, w.stride}, {0, w.before}, args.ceil_mode, args.count_include_pad}),
      -2);
}

/// Pools each plane, and then along the depth. Both the sums and the counts of cells factor that way.
inline Value spell_avg_pool3d(const AvgPool2dArgs& args, const Speller& b) {
  require_rank(args.self, 4, 5);
  const Window w = symmetric_window(3, args.kernel_size, args.stride, args.padding, {1});
  const auto pooled = [&](Value x, const WindowAxis& down, const WindowAxis& across, std::optional<Int> divisor) {
    return b.make<AvgPool2d>({x,
                              {down.kernel, across.kernel},
                              {down.stride, across.stride},
                              {down.before, across.before},
                              args.ceil_mode,
                              args.count_include_pad,
                              divisor});
  };
  const Value planes = pooled(merge_axes(b, args.self, 0, args.self.rank() - 3), w[1], w[2], args.divisor_override);
  const std::optional<Int> divisor = args.divisor_override ? std::optional<Int>(1) : std::nullopt;
  return shaped_as_recorded(b, pooled(merge_axes(b, planes, 2, 4), w[0], {}, divisor));
}

inline Value spell_adaptive_avg_pool3d(const AdaptiveAvgPool2dArgs& args, const Speller& b) {
  require_rank(args.self, 4, 5);
  const Ints sizes = per_axis(args.output_size, 3, "output_size");
  const Value planes = b.make<AdaptiveAvgPool2d>({merge_axes(b, args.self, 0, args.self.rank() - 3), sizes.from(1)});
  return shaped_as_recorded(b,
                            b.make<AdaptiveAvgPool2d>({merge_axes(b, planes, 2, 4), {sizes[0], sizes[1] * sizes[2]}}));
}

/// Replaces an axis by two: the window, and the cell within it. Short windows repeat their last cell.
inline Value adaptive_windows(AnyBuilder b, Value x, Int axis, Int windows) {
  const Size length = x.size(axis);
  const Size even = floor_div(length, windows);
  if (even * windows == length) return reshape(b, x, x.shape().with(axis, even).inserting(axis, windows));
  return gather(b, x, axis, AdaptiveWindows(b, length, windows).cells);
}

/// One axis at a time from the last, so that of equal cells the first in row-major order wins.
template <Int axes>
Values spell_adaptive_max_pool(const AdaptiveAvgPool2dArgs& args, const Speller& b) {
  require_rank(args.self, axes + 1, axes + 2);
  const Ints sizes = per_axis(args.output_size, axes, "output_size");
  const Shape image = args.self.shape().last(axes);
  Value best = args.self;
  Value place = expand(b, reshape(b, arange(b, element_count(image)), image), best.shape());
  for (Int i = axes - 1; i >= 0; --i) {
    const Int axis = best.rank() - axes + i;
    const Value cells = adaptive_windows(b, best, axis, sizes[i]), places = adaptive_windows(b, place, axis, sizes[i]);
    const Value winner = unsqueeze(b, b.make<ArgMax>({cells, axis + 1}), axis + 1);
    place = squeeze(b, take_along(b, places, axis + 1, winner), axis + 1);
    best = reduce<Amax>(b, cells, {axis + 1}, false);
  }
  return {best, cast(b, place, DType::Int64)};
}

template <class Deferred = void>
void add_pools(Registry& r) {
  r.add<MaxPool1d>("max_pool1d");
  r.add<MaxPool2d>("max_pool2d");
  r.add<MaxPool3d>("max_pool3d");
  r.add("max_pool1d_with_indices", &spell_max_pool1d_with_indices);
  r.add<MaxPool2dWithIndices>("max_pool2d_with_indices");
  r.add<MaxPool3dWithIndices>("max_pool3d_with_indices");
  r.add("avg_pool1d", &spell_avg_pool1d);
  r.add<AvgPool2d>("avg_pool2d");
  r.add<AdaptiveAvgPool2d>("adaptive_avg_pool2d _adaptive_avg_pool2d");
  r.add("adaptive_avg_pool1d", [](const AdaptiveAvgPool2dArgs& args, const Speller& b) {
    return squeeze(b, b.make<AdaptiveAvgPool2d>({unsqueeze(b, args.self, -2), Ints{1} + args.output_size}), -2);
  });
  r.add("avg_pool3d", &spell_avg_pool3d);
  r.add("adaptive_avg_pool3d _adaptive_avg_pool3d", &spell_adaptive_avg_pool3d);
  r.add("adaptive_max_pool1d", &spell_adaptive_max_pool<1>);
  r.add("adaptive_max_pool2d", &spell_adaptive_max_pool<2>);
  r.add("adaptive_max_pool3d", &spell_adaptive_max_pool<3>);
}

}  // namespace lowering::detail::aten

// Pools.
#pragma once

#include "common.hpp"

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

inline void add_pools(Registry& r) {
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
}

}  // namespace lowering::detail::aten

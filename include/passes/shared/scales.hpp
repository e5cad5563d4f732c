// Chooses scales: for a range of activations, and for the channels of a weight.
#pragma once

#include <lowering/weights/int4_blocks.hpp>

#include "../common.hpp"

namespace lowering::detail {

/// int8 is asymmetric and int16 symmetric, as the formats' kernels have them. Zero is always exact.
inline SharedQuantization quantization_for(Range range, DType storage) {
  const double low = std::min(range.low, 0.0), high = std::max(range.high, 0.0);
  const double exact = storage == DType::Int8 ? (high - low) / 255 : std::max(high, -low) / highest_of(storage);
  const double scale = round_to(DType::Float32, exact > 0 ? std::max(exact, 1e-20) : 1e-6);
  return share({storage, {scale}, {storage == DType::Int8 ? truncate(std::nearbyint(-128 - low / scale)) : 0}});
}

inline Range range_of(const Quantization& q) {
  const auto zero = static_cast<double>(q.zero_points[0]);
  return {(lowest_of(q.storage) - zero) * q.scales[0], (highest_of(q.storage) - zero) * q.scales[0]};
}

/// The range of a tensor's elements. It is not finite if any element is not.
inline Range range_of(const Tensor& values, Range so_far = {0, 0}) {
  for (Int i = 0; i < values.count(); ++i) {
    if (std::isnan(values.real(i))) return {};
    so_far = {std::min(so_far.low, values.real(i)), std::max(so_far.high, values.real(i))};
  }
  return so_far;
}

inline bool is_finite(Range range) { return std::isfinite(range.low) && std::isfinite(range.high); }

/// The axis of an op's weight that its output channels run along, if it has a weight.
inline std::optional<Int> weight_channel_axis(const Node& node) {
  if (node.is<NhwcDepthwiseConv2d>()) return 3;
  return is_any<Linear, NhwcConv2d, NhwcTransposeConv2d>(node) ? std::optional<Int>(0) : std::nullopt;
}

inline bool multiplies_matrices(const Node& node) { return node.is<MatMul>() || weight_channel_axis(node); }

/// The largest magnitude in each channel, or infinity for a NaN. The weight is streamed, so its size does not matter.
inline Reals channel_peaks(const LazyTensor& weight, Int axis, Workspace& workspace) {
  const Int channels = weight.shape()[axis], length = weight.count() / channels;
  Reals peaks = Reals::filled(channels, 0);

  const Ints channels_first = iota(weight.shape().length()).dropping(axis).inserting(0, axis);
  BlockReader reader = weight.permuted(channels_first).cast(DType::Float32).blocks(workspace);
  Int done = 0;
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
    for (Int i = 0; i < reader.count();) {
      const Int run = std::min(reader.count() - i, length - done % length);
      const double peak = fastest_kernels().largest_magnitude(block.data() + i * 4, run);
      double& largest = peaks[done / length];
      largest = std::max(largest, peak);
      if (std::isnan(peak)) largest = infinity;
      i += run;
      done += run;
    }
  }
  return peaks;
}

/// Symmetric, by channel, and still lazy. No scale is below its entry in `least_scales`, if there is one.
inline RoundedWeight rounded_by_channel(const LazyTensor& weight, Int axis, const Reals& peaks, DType storage,
                                        const Reals& least_scales = {}) {
  Reals scales = peaks;
  Tensor inverses(DType::Float32, Ints{scales.length()} + Ints::filled(weight.shape().length() - axis - 1, 1));
  for (Int i = 0; i < scales.length(); ++i) {
    require(std::isfinite(peaks[i]), {"a weight is not finite, so it cannot be quantized"});
    scales[i] = round_to(
        DType::Float32, std::max({scales[i] / highest_of(storage), least_scales.empty() ? 0 : least_scales[i], 1e-12}));
    inverses.set_real(i, 1 / scales[i]);
  }
  return {weight.scaled(inverses).rounded(storage), Tensor(DType::Float32, {scales.length()}, scales)};
}

/// As a quantized constant, with its scales along `axis`.
inline Value quantized_weight(const BuilderCore& b, const RoundedWeight& weight, Int axis) {
  const Reals scales = weight.scales.load().reals();
  return b.constant(weight.integers, share({weight.integers.dtype(), scales, Ints::filled(scales.length(), 0), axis}));
}

/// In int8, for a layer that runs on integers. Without `by_channel`, all channels share a scale.
inline RoundedWeight rounded_for_kernel(const LazyTensor& weight, Int axis, const Reals& least_scales,
                                        bool by_channel) {
  Workspace workspace;
  const auto shared = [&](const Reals& each) {
    return by_channel ? each : Reals{*std::max_element(each.begin(), each.end())};
  };
  return rounded_by_channel(weight, axis, shared(channel_peaks(weight, axis, workspace)), DType::Int8,
                            shared(least_scales));
}

}  // namespace lowering::detail

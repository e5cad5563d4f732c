// The rounding that quantization-aware training leaves in a program. With constant scales it is a quantize and a
// dequantize, as PT2E has them, and so gives integer kernels.
#pragma once

#include "common.hpp"

namespace lowering::detail::aten {

struct FakeQuantizeArgs {
  Value self, scale, zero_point;
  std::optional<Int> axis;  // if it is by channel
  Int quant_min, quant_max;
  OptionalValue fake_quant_enabled;
  double grad_factor = 1;  // only training reads it
};

struct FakeQuantizeByNumbersArgs {
  Value self;
  double scale;
  Int zero_point, quant_min, quant_max;
};

inline DType narrowest_holding(Int low, Int high) {
  for (const DType dtype : {DType::Int8, DType::UInt8, DType::Int16}) {
    if (lowest_of(dtype) <= static_cast<double>(low) && static_cast<double>(high) <= highest_of(dtype)) return dtype;
  }
  return DType::Int32;
}

inline Value fake_quantized(const FakeQuantizeByNumbersArgs& args, const Speller& b) {
  const auto& [self, scale, zero_point, low, high] = args;
  const DType dtype = narrowest_holding(low, high);
  const double single = round_to(DType::Float32, scale);
  const Value integers =
      b.make<QuantizePerTensor>({cast(b, self, DType::Float32), single, zero_point, low, high, dtype});
  return cast(b, b.make<DequantizePerTensor>({integers, single, zero_point, low, high, dtype}), self.dtype());
}

/// Empty unless they are constant whole numbers.
inline std::optional<Ints> constant_zero_points(Value zero_point) {
  if (unquantized_data(zero_point) == nullptr) return std::nullopt;
  const Tensor given = unquantized_data(zero_point)->load();
  for (const double each : given.reals()) {
    if (each != std::floor(each)) return std::nullopt;
  }
  return integers_of(given.cast(DType::Int64));
}

/// The integers before they are clamped, in float32. A fractional zero point is added before rounding.
inline Value unclamped_integers(const FakeQuantizeArgs& args, Value scale, Value zero_point, const Speller& b) {
  const Value steps = mul(b, cast(b, args.self, DType::Float32), b.make<Reciprocal>({scale}));
  if (is_float(args.zero_point.dtype())) return b.make<Round>({add(b, steps, zero_point)});
  return add(b, b.make<Round>({steps}), zero_point);
}

inline Value parameter_for(const FakeQuantizeArgs& args, Value x, const Speller& b) {
  const Value single = cast(b, x, DType::Float32);
  return args.axis ? along_axis(b, single, wrap_axis(*args.axis, args.self.rank()), args.self.rank())
                   : reshape(b, single, {});
}

inline Value fake_quantized(const FakeQuantizeArgs& args, const Speller& b) {
  const Int low = args.quant_min, high = args.quant_max;
  const std::optional<Ints> zeros = constant_zero_points(args.zero_point);
  if (!args.axis && zeros && zeros->length() == 1 && constant_number(args.scale))
    return fake_quantized({args.self, constant_number(args.scale).value_or(0), (*zeros)[0], low, high}, b);
  if (args.axis && zeros && is_constant(args.scale)) {
    const DType dtype = narrowest_holding(low, high);
    const Value points = b.integers(*zeros, DType::Int64);
    const Value integers = b.make<QuantizePerChannel>(
        {cast(b, args.self, DType::Float32), args.scale, points, *args.axis, low, high, dtype});
    return cast(b, b.make<DequantizePerChannel>({integers, args.scale, points, *args.axis, low, high, dtype}),
                args.self.dtype());
  }
  const Value scale = parameter_for(args, args.scale, b), zero_point = parameter_for(args, args.zero_point, b);
  const Value integers =
      clamp(b, unclamped_integers(args, scale, zero_point, b), {static_cast<double>(low), static_cast<double>(high)});
  return cast(b, mul(b, sub(b, integers, zero_point), scale), args.self.dtype());
}

/// Which elements were not clamped.
inline Value within_limits(const FakeQuantizeArgs& args, const Speller& b) {
  const Value integers =
      unclamped_integers(args, parameter_for(args, args.scale, b), parameter_for(args, args.zero_point, b), b);
  const Range limits{static_cast<double>(args.quant_min), static_cast<double>(args.quant_max)};
  return b.make<Equal>({clamp(b, integers, limits), integers});
}

/// A learnt zero point is a float, which is rounded and clamped before it is used.
inline Value spell_learnable(const FakeQuantizeArgs& given, const Speller& b) {
  FakeQuantizeArgs args = given;
  const Range limits{static_cast<double>(args.quant_min), static_cast<double>(args.quant_max)};
  const auto usable = [&](double x) { return std::clamp(std::nearbyint(x), limits.low, limits.high); };
  if (const LazyTensor* data = unquantized_data(args.zero_point))
    args.zero_point = b.constant(map_reals(data->load(), usable).cast(DType::Int32));
  else
    args.zero_point = cast(b, clamp(b, b.make<Round>({args.zero_point}), limits), DType::Int32);
  return fake_quantized(args, b);
}

struct ObservedArgs {
  Value self, observer_on, fake_quant_on, running_min, running_max, scale, zero_point;
  NoEffect averaging_const;  // only the observer reads it
  Int quant_min, quant_max, ch_axis;
  bool per_row_fake_quant = false, symmetric_quant = false;
};

/// The scale that PyTorch works out at each call from an observed range.
inline double scale_for(const ObservedArgs& args, double low, double high) {
  constexpr double least = 6.1e-5, for_nothing = 0.1;
  const auto steps = static_cast<double>(args.quant_max - args.quant_min), above = std::floor(steps / 2);
  const bool is_symmetric = args.symmetric_quant && low < 0 && high > 0;
  const double scale = is_symmetric ? std::max(-low / (above + 1), high / above) * (2 * above + 1) / steps
                                    : (std::max(high, 0.0) - std::min(low, 0.0)) / steps;
  return scale == 0 ? for_nothing : std::max(scale, least);
}

/// The fused observer and rounding of eager mode.
inline Value spell_observed(const ObservedArgs& args, const Speller& b) {
  require(constant_number(args.observer_on) == 0,
          {"its observer is on, so its scales change at each call; apply disable_observer to the model first"});
  if (constant_number(args.fake_quant_on) == 0) return args.self;
  const auto numbers = [](Value x) {
    require(unquantized_data(x) != nullptr, {"its ranges and scales must be constants"});
    return unquantized_data(x)->load().reals();
  };
  const Reals lows = numbers(args.running_min), highs = numbers(args.running_max), scales = numbers(args.scale);
  bool is_current =
      numbers(args.fake_quant_on) == Reals{1} && lows.size() == scales.size() && highs.size() == scales.size();
  for (Int i = 0; is_current && i < scales.length(); ++i)
    is_current = std::abs(scale_for(args, lows[i], highs[i]) / scales[i] - 1) < 1e-5;
  require(is_current, {"its scales are not those of its ranges; call the model once before the export"});
  const std::optional<Int> axis = args.per_row_fake_quant ? std::optional(args.ch_axis) : std::nullopt;
  return fake_quantized({args.self, args.scale, args.zero_point, axis, args.quant_min, args.quant_max, {}}, b);
}

inline void add_fake_quantization(Registry& r) {
  using Args = FakeQuantizeArgs;
  r.add("fused_moving_avg_obs_fake_quant", &spell_observed);
  r.add("aten::fake_quantize_per_tensor_affine",
        [](const FakeQuantizeByNumbersArgs& args, const Speller& b) { return fake_quantized(args, b); });
  r.add("aten::fake_quantize_per_tensor_affine.tensor_qparams aten::fake_quantize_per_channel_affine",
        [](const Args& args, const Speller& b) { return fake_quantized(args, b); });
  r.add("aten::_fake_quantize_learnable_per_tensor_affine aten::_fake_quantize_learnable_per_channel_affine",
        &spell_learnable);
  r.add("aten::fake_quantize_per_tensor_affine_cachemask", [](const FakeQuantizeByNumbersArgs& args, const Speller& b) {
    const Args as_tensors{args.self,
                          b.scalar(args.scale, DType::Float32),
                          b.scalar(args.zero_point, DType::Int32),
                          {},
                          args.quant_min,
                          args.quant_max,
                          {}};
    return Values{fake_quantized(args, b), within_limits(as_tensors, b)};
  });
  r.add(
      "aten::fake_quantize_per_channel_affine_cachemask "
      "aten::_fake_quantize_per_tensor_affine_cachemask_tensor_qparams",
      [](const Args& args, const Speller& b) {
        const Value within = within_limits(args, b);
        if (!args.fake_quant_enabled) return Values{fake_quantized(args, b), within};
        // PyTorch makes this one from a constant of ones, which is not folded yet.
        const Value flag = reshape(b, *args.fake_quant_enabled, {});
        const Value is_off = b.make<Equal>({flag, b.scalar(0, flag.dtype())});
        return Values{b.make<Where>({is_off, args.self, fake_quantized(args, b)}), b.make<LogicalOr>({is_off, within})};
      });
}

}  // namespace lowering::detail::aten

#pragma once

#include "../../../passes/quantize/lower_to_tables.hpp"

namespace lowering {

/// A softmax, on a device that cannot divide.
struct SoftmaxByDivision : Form<Softmax> {
  static bool matches(Match<Softmax> softmax) { return softmax->self.type().storage() == DType::Int8; }
};

/// An int8 softmax for a device with no division, and with tables of int8 alone.
///
/// Two tables give the high and the low bits of each power. Their mean is multiplied by factors that bring it to one,
/// by Goldschmidt's method, and the product of those factors is its reciprocal. A factor's own rounding does no harm,
/// since both are multiplied by the same.
struct LowerSoftmaxWithoutDivision {
  using matches = Set<SoftmaxByDivision>;
  using emits = Set<Requantize, Table, Amax, Sum, Add, Sub, Mul>;
  using needs_absent = Set<FakeQuantize>;
  static constexpr bool handles_quantized_types = true;
  static constexpr Stage stage = Stage::Quantize;

  Rewrite operator()(Match<Softmax> softmax, Builder<emits> b) const {
    const auto count = static_cast<double>(softmax->self.size(softmax->dim).fixed());
    if (count > 0x1p15) return decline();
    const Value powers = powers_of(b, softmax->self, softmax->dim);
    const Value total = b.make<Sum>({powers, {softmax->dim}, true}, powers.type().quantization);
    return requantize(b, times(b, powers, reciprocal(b, total, count)), softmax.result().type().quantization);
  }

 private:
  static constexpr double step = 0x1p-14;  // the product of two numbers up to 2 then fits int32

  static SharedQuantization wide(double scale) { return share({DType::Int32, {scale}, {0}}); }
  static SharedQuantization narrow(double scale, Int zero) { return share({DType::Int8, {scale}, {zero}}); }

  static Value number(Builder<emits> b, double value, double scale, Value like) {
    return quantized_constant(b, Tensor(DType::Float32, Ints::filled(like.rank(), 1), {value}), wide(scale));
  }

  static Value times(Builder<emits> b, Value x, Value y) {
    return b.make<Mul>({x, y}, wide(detail::scale_of(x) * detail::scale_of(y)));
  }

  static Value looked_up(Builder<emits> b, Value x, const SharedQuantization& result, double (*function)(double)) {
    return detail::tabulated(b, x, result, [&](const Tensor& points) { return detail::map_reals(points, function); });
  }

  static double high_bits(double x) { return std::floor(std::exp(x) * 128) / 128; }
  static double low_bits(double x) { return std::exp(x) - high_bits(x); }

  /// exp(x - max x). The differences of int8 numbers from their largest fit int8 again.
  static Value powers_of(Builder<emits> b, Value x, Int axis) {
    const SharedQuantization centred = wide(detail::scale_of(x));
    const Value peak = requantize(b, b.make<Amax>({x, {axis}, true}, x.type().quantization), centred);
    const Value shifted =
        requantize(b, b.make<Sub>({requantize(b, x, centred), peak}, centred), narrow(detail::scale_of(x), 127));
    const SharedQuantization fine = wide(step / 2);
    const Value high = requantize(b, looked_up(b, shifted, narrow(0x1p-7, -128), &high_bits), fine);
    const Value low = requantize(b, looked_up(b, shifted, narrow(step / 2, -128), &low_bits), fine);
    return b.make<Add>({high, low}, fine);
  }

  /// A whole number that brings a mean of about `x` to between a third and one, unless it is below half a step.
  static double rough_factor(double x) { return std::clamp(std::floor(1 / (x + 0.5 / 255)), 1.0, 255.0); }

  /// Of a `total` from 1 to `count`.
  static Value reciprocal(Builder<emits> b, Value total, double count) {
    Value inverse = number(b, 1 / count, 1 / count, total);
    Value mean = times(b, total, inverse);
    for (int round = 0; round < (count <= 500 ? 1 : 2); ++round) {
      const Value rough = looked_up(b, requantize(b, mean, narrow(1.0 / 255, -128)), narrow(1, -128), &rough_factor);
      const Value factor = requantize(b, rough, wide(1));
      mean = times(b, mean, factor);
      inverse = times(b, inverse, factor);
    }
    constexpr int refinements = 4;  // leave (2/3)^16 of the error, which is less than half a step of the result
    for (int round = 0; round < refinements; ++round) {
      mean = requantize(b, mean, wide(step));
      const Value factor = b.make<Sub>({number(b, 2, step, total), mean}, wide(step));
      inverse = times(b, requantize(b, inverse, wide(step / 2)), factor);
      if (round + 1 < refinements) mean = times(b, mean, factor);
    }
    return requantize(b, inverse, wide(step / 2));
  }
};

LOWERING_PASSES(LowerSoftmaxWithoutDivision)

}  // namespace lowering

// How an integer device gets from its accumulators to the scale of a result. A target has
// `static constexpr Requantization requantization{.multiplier_bits = 15}`, and its encoders call it.
#pragma once

#include "all.hpp"

namespace lowering {

/// multiplier / 2^shift
struct FixedPoint {
  Int multiplier, shift;
};

/// How a device rescales the integers that it has computed.
struct Requantization {
  /// Whether each op gives a wide integer and a Requantize follows it. Otherwise each op rescales by
  /// itself.
  bool is_separate = false;
  bool by_channel = true;  ///< whether each output channel of a weight may have a scale of its own
  int multiplier_bits = 31;
  int least_shift = 0, largest_shift = 62;

  /// As exact as the bits allow. Throws a Refusal for a factor that is too large.
  FixedPoint of(double factor) const {
    int exponent = 0;
    std::frexp(factor, &exponent);
    const int shift = std::min(multiplier_bits - exponent, largest_shift);
    require(shift >= least_shift,
            {"the scales of its input and its result are too far apart: by a factor of ", factor});
    return {std::min<Int>(std::llround(std::ldexp(factor, shift)), (Int{1} << multiplier_bits) - 1), shift};
  }
};

/// What brings a quantized node's integers, less their zero points, to the scale of its result.
///
/// A layer has a factor for each scale of its weight, and a product has one. Any other op has one for each operand.
inline Reals rescaling_factors(const Node& node) {
  const auto scales_of = [&](Value value) {
    require(value.type().quantization != nullptr, {node.op().name, " has a tensor that is not quantized"});
    return value.type().quantization->scales;
  };
  Reals factors;
  if (is_any<Mul, MatrixOps, NhwcConvolutions, NhwcTransposeConv2d>(node)) {
    for (const double scale : scales_of(node.operand(1))) factors.push_back(scale * scales_of(node.operand(0))[0]);
  } else {
    for (const Value operand : node.operands()) factors.push_back(scales_of(operand)[0]);
  }
  for (double& factor : factors) factor /= scales_of(node.result())[0];
  return factors;
}

}  // namespace lowering

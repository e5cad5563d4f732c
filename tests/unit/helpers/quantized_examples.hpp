// Ways to give an example rounding marks or samples.
#pragma once

#include <passes/shared/options.hpp>

#include "../support.hpp"

namespace lowering {

/// Integer results are a few steps off, and the random inputs of a second run would need a second calibration.
inline constexpr testing::Checks within_steps{.tolerance = 0.04, .second_run = false};

inline Value rounded_to(Example& g, Value x, double scale, Int zero_point = 0, DType dtype = DType::Int8) {
  const auto low = static_cast<Int>(lowest_of(dtype)), high = static_cast<Int>(highest_of(dtype));
  const Value stored = g.make<QuantizePerTensor>({x, scale, zero_point, low, high, dtype});
  return g.make<DequantizePerTensor>({stored, scale, zero_point, low, high, dtype});
}

/// The example's own inputs, as its one sample.
inline LoweringOptions calibrating(const Tensors& inputs, DType storage = DType::Int8) {
  List<NamedTensor> arrays;
  for (const Tensor& input : inputs) arrays.push_back({"", input.reshaped(Ints{1} + input.shape())});
  return {.activations = storage, .samples = Samples(arrays)};
}

inline Value input_like(Example& g, const Tensor& values) { return g.input_of(values.shape(), values.reals()); }

}  // namespace lowering

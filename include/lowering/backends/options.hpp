// What a user can ask of the stock pipeline.
#pragma once

#include <optional>

#include "../eval/samples.hpp"

namespace lowering {

struct LoweringOptions {
  std::optional<double> mask_value = {};  ///< see LegalizeCausalMaskValue

  std::optional<DType> activations = {};  ///< Int8 or Int16: quantize everything, with ranges from `samples`
  Samples samples = {};
  std::optional<DType> weights = {};  ///< Int8, Int4 or Float16: store the weights so, and compute in float
  bool require_integer = false;       ///< an op left in float is an error
  bool integer_ends = false;          ///< quantized inputs and outputs are not converted from and to float

  std::optional<DType> dynamic = {};  ///< Int8 or Int4: integer weights, and inputs that the runtime rounds as it goes
  Int block = 32;                     ///< how many of those int4 weights share a scale
};

}  // namespace lowering

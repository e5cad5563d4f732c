// What a user can ask of the stock pipeline.
#pragma once

#include <optional>

#include "../../passes/quantize/layer_schemes.hpp"
#include "../eval/accuracy.hpp"

namespace lowering {

/// What a user can ask of the stock pipeline.
struct LoweringOptions {
  std::optional<double> mask_value = {};  ///< see LegalizeCausalMaskValue

  std::optional<DType> activations = {};  ///< Int8, Int16 or UInt8: quantize everything, with ranges from `samples`
  Samples samples = {};  ///< with any scheme, weights are fitted to them, and the result is measured on them
  std::optional<DType> weights = {};  ///< Int8, Int4 or Float16: store the weights so, and compute in float
  bool require_integer = false;       ///< an op left in float is an error
  bool integer_ends = false;          ///< quantized inputs and outputs are not converted from and to float

  std::optional<DType> dynamic = {};  ///< Int8 or Int4: integer weights, and inputs that the runtime rounds as it goes
  Int block = 32;                     ///< how many of those int4 weights share a scale

  LayerSchemes layers = {};  ///< modules in another scheme. Int8 and Int16 need `activations`.
  /// dB at the output, on the samples: layers move to wider types, or the conversion fails. Without samples, a weight
  /// that rounding would ruin stays wider. With none, neither happens.
  std::optional<double> min_sqnr = default_min_sqnr;

  bool delegates = true;  ///< for the target executorch: otherwise the file calls portable kernels alone

  bool checks = true;    ///< a file for a CPU runtime fails where PyTorch raises an error
  bool narrows = false;  ///< compute int64 and float64 in 32 bits where the target must, even if that changes a result
};

namespace detail {

inline bool asks_for_rounding(const LoweringOptions& options) {
  return options.activations || options.weights || options.dynamic || has_kind(options.layers, SchemeKind::Weights) ||
         has_kind(options.layers, SchemeKind::Dynamic);
}

}  // namespace detail

}  // namespace lowering

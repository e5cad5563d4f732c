#pragma once

#include "../../passes/shared/options.hpp"

namespace lowering {

/// How weights are to be rounded, where activations get no scales from samples.
struct WeightOptions {
  DType storage = DType::Int8;          ///< Int8 or Int4; for QuantizeWeights also Float16
  Samples samples = {};                 ///< if there are any, the integers are fitted to them
  LayerSchemes layers = {};             ///< modules that have another kind of scheme are left alone
  std::optional<double> min_sqnr = {};  ///< modules move to more bits until the samples give this many dB
  bool spares_ruined = true;  ///< whether a weight that rounding would ruin stays wider, unless a pattern names it
  Int block = 32;             ///< how many int4 weights of QuantizeDynamically share a scale
};

}  // namespace lowering

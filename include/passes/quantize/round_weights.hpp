#pragma once

#include <lowering/calibration/plan.hpp>

#include "../common.hpp"
#include "../shared/layer_schemes.hpp"

namespace lowering {

/// Gives the layers that will run on integers int8 weights, fitted to the samples: rounded with error feedback, and
/// with biases that make up for what is left. Without this pass, AssignQuantizedTypes rounds each element to the
/// nearest.
struct RoundWeights {
  using emits = Set<SameOps>;
  using never_adds = Set<AnyForm>;
  using prefers =
      Set<Gone<Conv2d, Linear, ConvolutionWithoutBias>, Ran<FoldIntoWeights, FoldConstants, EqualizeChannels>>;

  Samples samples;
  LayerSchemes layers = {};  ///< those of another scheme than Int8 and Int16 are left alone
  bool by_channel = true;    ///< or with one scale for a whole weight

  static bool is_wanted(const Setup& setup) { return setup.calibrates() && !detail::searches_for_accuracy(setup); }

  void set_up(const Setup& setup) {
    *this = {setup.options.samples, setup.options.layers, setup.integers().kernels.scales_by_channel};
  }

  PassResult run_on_program(Graph& graph) const;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "round_weights-inl.hpp"
#endif

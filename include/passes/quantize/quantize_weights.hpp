// Stores the weights of layers, and embedding tables, in fewer bits. That needs no samples.
#pragma once

#include <lowering/calibration/weight_options.hpp>

#include "../common.hpp"

namespace lowering {

/// Stores weights in int8 or int4 with a scale for each channel, or in float16. The layers go on computing in float.
struct QuantizeWeights {
  using emits = Set<WidenWeights>;
  using prefers = Set<Gone<Conv2d>, Ran<FoldIntoWeights, FoldConstants, MergeCommonSubexpressions>>;

  WeightOptions options = {};

  static bool is_wanted(const Setup& setup) {
    return setup.options.weights || has_kind(setup.options.layers, detail::SchemeKind::Weights);
  }

  void set_up(const Setup& setup);

  PassResult run_on_program(Graph& graph, LaterPasses later) const;
};

/// Gives layers integer weights, which the runtime multiplies with inputs that it rounds as it goes. So it never makes
/// a float copy of a weight. int8 has a scale for each channel, and int4 one for each block.
struct QuantizeDynamically {
  using emits = Set<ScaledIntegers, DynamicLinear, DynamicConv2d>;
  using only_for = Set<DynamicLinear>;
  using prefers = Set<Gone<Conv2d, IrregularPadding, ConvolutionWithoutBias>,
                      Ran<FoldIntoWeights, FuseActivations, FoldConstants>, Optimized>;

  WeightOptions options = {};

  static bool is_wanted(const Setup& setup) {
    return setup.options.dynamic || has_kind(setup.options.layers, detail::SchemeKind::Dynamic);
  }

  void set_up(const Setup& setup);

  PassResult run_on_program(Graph& graph, LaterPasses later) const;
};

/// Stands where QuantizeDynamically would, for a target without its kernels.
struct RefuseDynamicQuantization {
  using emits = Set<>;
  static constexpr bool is_safeguard = true;

  bool integers_only = false;

  static constexpr bool suits(const TargetTable& target) { return !target.accepts<DynamicLinear>(); }

  static bool is_wanted(const Setup& setup) { return QuantizeDynamically::is_wanted(setup); }

  void set_up(const Setup& setup) { integers_only = setup.dtypes.integers_only; }

  PassResult run_on_program(Graph& /*graph*/) const {
    fail({"this target has no kernels that quantize as they run; it has int8 and int16, with --calibrate",
          integers_only ? "" : ", and weights-int8, weights-int4 and weights-float16"});
  }
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "quantize_weights-inl.hpp"
#endif

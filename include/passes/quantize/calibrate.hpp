#pragma once

#include <lowering/calibration/plan.hpp>

#include "../common.hpp"

namespace lowering {

namespace detail {

using ReadyForRanges = Set<Gone<Linear, NhwcTransposeConv2d>,
                           Ran<DecomposeRmsNorm, DecomposeNormsForIntegers, FuseActivations, LimitRank, FoldConstants,
                               MultiplyByReciprocals, ModerateMasks, PrescaleNorms, EqualizeChannels>>;

}  // namespace detail

/// Runs the graph on samples, and marks each float tensor with the quantization that its range needs.
///
/// It must come after the decompositions, so that each piece of a norm gets a scale of its own.
struct Calibrate {
  using emits = Set<FakeQuantize, SameOps>;
  using needs_absent = Set<BatchNorm, LayerNorm, GroupNorm, InstanceNorm, Var, CDist, PoolingOps, Conv2d, Conv2dPadding,
                           Conv3d, AddTensor, PowScalar>;
  using prefers = Set<detail::ReadyForRanges, Ran<RoundWeights>>;

  Samples samples;
  DType storage = DType::Int8;   ///< of activations: Int8 or Int16
  bool require_integer = false;  ///< whether a value is marked even where it would be more exact in float
  LayerSchemes layers = {};      ///< those of another kind of scheme compute in float
  IntegerKernels kernels = {};   ///< the ops between layers move to these int16 kernels, where int8 costs too much
  bool integer_ends = false;     ///< whether inputs and outputs have `storage` even beside wider ops

  static bool is_wanted(const Setup& setup) { return setup.calibrates() && !detail::searches_for_accuracy(setup); }

  void set_up(const Setup& setup) {
    const IntegerOptions integers = setup.integers();
    *this = {setup.options.samples,    detail::calibrated_storage(setup),
             integers.require_integer, setup.options.layers,
             integers.kernels,         integers.integer_ends};
  }

  PassResult run_on_program(Graph& graph) const;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "calibrate-inl.hpp"
#endif

#pragma once

#include <lowering/calibration/plan.hpp>

#include "../common.hpp"

namespace lowering {

/// layer(x)  becomes  (layer with its weight's columns times s)(x / s), where s is large for the outlying channels of
/// x.
///
/// The division is folded into the layer or the norm that gives x, if nothing else reads x. Where a few channels dwarf
/// all others, it is worth a Mul of its own in a network with norms; and so is the reverse, after a layer, whose result
/// can then be int8.
struct EqualizeChannels {
  using emits = Set<SameOps, Mul>;
  using prefers = Set<Gone<Conv2d, Linear, LayerNorm>, Ran<DecomposeRmsNorm, DecomposeNormsForIntegers, FoldIntoWeights,
                                                           FuseActivations, FoldConstants, ChooseLayouts>>;

  Samples samples;
  DType storage = DType::Int8;  ///< of activations: Int8 or Int16
  bool may_add_ops = false;     ///< only of use if ops between layers can be wider than int8
  LayerSchemes layers = {};     ///< those of another scheme than `storage` are left alone

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }

  void set_up(const Setup& setup) {
    *this = {setup.options.samples, detail::calibrated_storage(setup), !setup.integers().kernels.int16.empty(),
             setup.options.layers};
  }

  PassResult run_on_program(Graph& graph) const;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "equalize_channels-inl.hpp"
#endif

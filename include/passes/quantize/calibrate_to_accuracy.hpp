#pragma once

#include "assign_quantized_types.hpp"
#include "calibrate.hpp"
#include "make_layers_dynamic.hpp"
#include "round_weights.hpp"

namespace lowering {

/// RoundWeights and Calibrate in one, with the layers that cost most in wider types, until the output has a given
/// signal to noise on the held-out samples. A layer in DynamicInt8 is left for MakeLayersDynamic.
struct CalibrateToAccuracy {
  using emits = Calibrate::emits;
  using needs_absent = Calibrate::needs_absent;
  using prefers = Set<detail::ReadyForRanges, RoundWeights::prefers>;

  Samples samples;
  double min_sqnr = 0;  ///< dB
  /// Int8 or Int16, then the wider ones that layers may move to: Int16, DynamicInt8 and Float, in that order.
  List<Scheme> ladder = {Scheme::Int8, Scheme::Int16};
  IntegerOptions integers = {};
  LayerSchemes layers = {};  ///< those that a pattern matches do not move
  /// Whether to give what RoundWeights and Calibrate do, and search no further, if that is enough.
  bool tries_plain_first = false;

  static bool is_wanted(const Setup& setup) { return detail::searches_for_accuracy(setup); }

  void set_up(const Setup& setup) {
    const LoweringOptions& options = setup.options;
    *this = {options.samples, options.min_sqnr.value_or(0),    detail::ladder_of(setup), setup.integers(),
             options.layers,  detail::tries_plain_first(setup)};
  }

  PassResult run_on_program(Graph& graph, LaterPasses later) const;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "calibrate_to_accuracy-inl.hpp"
#endif

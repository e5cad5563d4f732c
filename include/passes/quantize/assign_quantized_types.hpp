#pragma once

#include <map>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/none_of.hpp>

#include "../common.hpp"

namespace lowering {

/// Turns the FakeQuantize marks into quantized types, and so ops into integer kernels.
///
/// An op runs on integers if its operands are quantized, all who read its result round it alike, and the target has the
/// kernel. Marks count across ops that only pick elements. Any other op stays in float, and the user is told why.
struct AssignQuantizedTypes {
  using removes = Set<FakeQuantize>;
  using emits = Set<SameOps, Requantize>;
  using prefers = Set<Gone<ScaledIntegers>, Ran<QuantizeWeights, Calibrate>>;

  IntegerOptions options;

  void set_up(const Setup& setup) { options = setup.integers(); }

  PassResult run_on_program(Graph& graph) const;

 private:
  /// Reports the refusals now, since a later pass may take a float op apart, and its refusal would go with it.
  static void report_refusals(const Graph& graph);
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "assign_quantized_types-inl.hpp"
#endif

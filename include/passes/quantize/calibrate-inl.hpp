// Measures ranges, and marks the graph.
#pragma once

#include <lowering/calibration/marking.hpp>

#include "calibrate.hpp"

namespace lowering {

LOWERING_INLINE PassResult Calibrate::run_on_program(Graph& graph) const {
  const detail::Ranges ranges(graph, samples);
  const detail::Marking marking(graph, ranges, detail::plain_precisions(graph, ranges, storage, layers, kernels),
                                {kernels, true, require_integer, integer_ends});
  graph = marking.marked();
  return {true, marking.notes()};
}

}  // namespace lowering

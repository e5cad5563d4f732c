// Compares the two graphs, and looks for the pass at fault.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/any_of.hpp>

#include "../../ops/integer.hpp"
#include "../../ops/scaled_integers.hpp"
#include "rounding_losses.hpp"
#include "verify.hpp"

namespace lowering {

namespace detail {

inline bool loses_precision(const Graph& graph) {
  const Nodes nodes = all_nodes(graph);
  return ranges::any_of(nodes, [](const Node* node) {
    return node->result().type().quantization || is_any<WidenWeights, IntegerWeightOps>(*node);
  });
}

}  // namespace detail

LOWERING_INLINE PassResult lower_and_verify(Graph& graph, const Lowering& lowering, const Samples& samples,
                                            const Observers& observers) {
  constexpr double tolerance = 1e-3;
  Graph imported = lowering.with_final_ends(graph);
  PassResult result = lowering(graph, observers);
  // 0 and 1 are valid as indices and as masks.
  const Tensors inputs = samples.empty() ? random_inputs(imported, 0, 1) : samples.inputs(imported, 0);
  Graph lowered = clone(graph);
  for (Graph* each : {&imported, &lowered}) drop_checks(*each);  // random inputs may well break an assertion
  const Tensors wanted = interpret(imported, inputs);
  detail::RoundingLosses losses;
  const Tensors got = interpret(lowered, inputs, std::ref(losses));
  const bool is_lossy = detail::loses_precision(graph);
  if (const std::optional<std::string> wrong = difference(got, wanted, tolerance); wrong && !is_lossy) {
    ValueCheck check(inputs, wanted, tolerance);  // interpreting is slow, so each pass is checked only now
    lowering.without_ends()(imported, {&check});
    fail({"the lowered graph gives other values: ", *wrong});
  }
  double error = 0;
  for (Int i = 0; i < got.length(); ++i) error = std::max(error, relative_error(got[i], wanted[i]));
  const std::string verdict =
      is_lossy
          ? detail::text(
                {"against the imported graph, the largest error is ", detail::percent(error), "% of an output's range"})
          : detail::text({"verified: the largest error is ", std::ceil(error * 1e9) / 1e9, " of an output's range"});
  result.notes.push_back(verdict);
  for (const std::string& loss : losses.worst(5)) result.notes.push_back("rounding costs: " + loss);
  return result;
}

}  // namespace lowering

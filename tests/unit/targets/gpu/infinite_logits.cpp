#include <lowering/targets/gpu/infinite_logits.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

/// Whether, on the example's inputs, a softmax has a row that begins with minus infinity but is not so throughout.
bool trips_the_gpu(const Example& g, const Graph& graph) {
  Graph probe = clone(graph);
  const Int outputs = probe.outputs().length();
  for (const Node* softmax : probe.nodes_of<Softmax>()) probe.add_output(softmax->operand(0));
  for (const Tensor& logits : g.evaluate(probe).from(outputs)) {
    const Int length = logits.shape().back();
    for (Int first = 0; first < logits.count(); first += length) {
      const Reals row = logits.reals().from(first).first(length);
      if (row[0] == -infinity && *std::max_element(row.begin(), row.end()) > -infinity) return true;
    }
  }
  return false;
}

TEST_CASE("No row of a softmax begins with minus infinity, and each keeps its values") {
  Example g;
  const Value scores = g.make<Linear>({g.input({4, 5}), g.weight({3, 5})});
  constexpr double least = std::numeric_limits<float>::lowest();
  const Reals rows{-infinity, 0, 0, -infinity, -infinity, -infinity, -infinity, least, least, 0, -infinity, -2};
  const Value mask = g.input_of({4, 3}, rows);
  const Values logits{add(g, scores, mask), add(g, g.constant_of({4, 3}, rows), scores),
                      where(g, equal(g, mask, -infinity), -infinity, scores), mul(g, mask, 0.5)};
  const Int kind = GENERATE(0, 1, 2, 3);
  g.output(g.make<Softmax>({logits[kind], 1}));
  CHECK(trips_the_gpu(g, g.graph()));
  const testing::Outcome outcome = g.run(KeepRowsFinite{});
  outcome.has<Softmax>(kind < 3 ? 1 : 0);
  CHECK_FALSE(trips_the_gpu(g, outcome.graph()));
}

TEST_CASE("A softmax behind a layer, or under a causal mask, stays as it is") {
  Example g;
  const Value scores = g.make<Linear>({g.input({2, 5}), g.weight({2, 5})});
  const Value later = g.constant_of({2, 2}, {0, 1, 0, 0}, DType::Bool);
  const Values masked{scores, add(g, scores, g.constant_of({2, 2}, {0, -infinity, 0, 0})),
                      where(g, later, -infinity, scores)};
  for (const Value logits : masked) g.output(g.make<Softmax>({logits, 1}));
  g.run(KeepRowsFinite{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

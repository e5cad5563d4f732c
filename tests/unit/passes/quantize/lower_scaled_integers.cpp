#include <passes/quantize/lower_scaled_integers.hpp>

#include "../../helpers/integer_weights.hpp"

namespace lowering {
namespace {

TEST_CASE("a tied table is one constant, for its lookup and its layer") {
  Example g(within_int8);
  const Value table = g.weight({40, 64});
  g.output(g.make<Linear>({gather(g, table, 0, g.input({1, 3}, DType::Int64)), table}));
  Graph graph = rounded_by({DType::Int8}, g);
  run(LookUpScaledRows{}, graph);
  CHECK(graph.nodes_of<LookUpRows>()[0]->operand(0) == graph.nodes_of<DynamicLinear>()[0]->operand(1));
  g.lower({target_called("tflite")}, {.dynamic = DType::Int8}).lacks<Gather, Linear>();
}

}  // namespace
}  // namespace lowering

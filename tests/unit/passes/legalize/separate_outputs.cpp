#include <passes/legalize/separate_outputs.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SeparateOutputs copies an output that is an input, a constant or a repeat") {
  Example g;
  const Value x = g.input({2}), y = g.make<Sin>({x});
  g.output(y);
  g.run(SeparateOutputs{}).changes_nothing();
  g.outputs({y, x, g.weight({2})});
  g.run(SeparateOutputs{}).has<Identity>(3);
}

}  // namespace
}  // namespace lowering

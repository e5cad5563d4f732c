#include <lowering/targets/gpu/negative_bases.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A power keeps its values when its base is made positive") {
  Example g(exactly);
  const Value x = g.input_of({6, 1}, {-2, -0.0, 0, 3, -infinity, not_a_number});
  const Value y = g.input_of({7}, {3, 2, -1, 0, 0.5, infinity, -infinity});
  g.outputs({pow(g, g.make<Abs>({x}), y), pow(g, x, 0.3), pow(g, 2, y)});
  g.run(RaiseMagnitudes{}).changes_nothing();
  g.output(pow(g, x, y));
  g.run(RaiseMagnitudes{}).has<Where>(2);
}

}  // namespace
}  // namespace lowering

#include <passes/legalize/keep_quotients_exact.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A quotient is refined where its last bit counts, and nowhere else") {
  Example g(exactly);
  const Value x = g.input_of({4}, {82, 55, -183, 0}), y = g.input_of({4}, {41, 55, 61, 3});
  g.outputs({g.make<Floor>({div(g, x, y)}), g.make<Tanh>({div(g, y, add(g, x, 1))})});
  const testing::Outcome outcome = g.run(RefineQuotients{}).has<Div>(1);
  CHECK(g.evaluate(outcome.graph())[0].reals() == Reals{2, 1, -3, 0});
}

TEST_CASE("A refined root is whole for a square, and right at zero and infinity") {
  Example g(exactly);
  g.output(g.make<Ceil>({g.make<Sqrt>({g.input_of({5}, {0, 49, 1681, 1682, infinity})})}));
  CHECK(g.evaluate(g.run(RefineRoots{}).lacks<Sqrt>().graph())[0].reals() == Reals{0, 7, 41, 42, infinity});
}

}  // namespace
}  // namespace lowering

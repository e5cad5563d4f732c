#include <lowering/targets/onert/infinities.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RestoreInfinities leaves the quotients whose infinity cannot occur or cannot show") {
  Example g;
  const Value x = g.input({4}), y = g.input({4});
  g.outputs({div(g, x, 3), div(g, x, clamp(g, y, {1e-6, infinity})), g.make<Tanh>({div(g, x, y)})});
  g.run(RestoreInfinities{}).changes_nothing();
  g.output(div(g, y, x));
  g.run(RestoreInfinities{}).has<Where>(2);
}

}  // namespace
}  // namespace lowering

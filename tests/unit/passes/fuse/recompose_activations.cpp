#include <passes/fuse/recompose_activations.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RecomposeElu takes positive factors only") {
  const double alpha = GENERATE(1.0, 0.4, -2.0);
  Example g;
  const Value x = g.input({16});
  g.output(where(g, greater(g, x, 0), x, scale(g, g.make<Expm1>({scale(g, x, 1 / alpha)}), alpha)));
  g.run(RecomposeElu{}).has<Elu>(alpha > 0 ? 1 : 0);
}

TEST_CASE("RecomposeGelu and RecomposeHardSwish go by value, so a constant that is off is no match") {
  for (const double error : {0.0, 1e-3}) {
    Example g;
    const Value x = g.input({8});
    g.output(mul(g, mul(g, x, 0.5), add(g, g.make<Erf>({div(g, x, std::numbers::sqrt2 + error)}), 1)));
    const Value cubic = add(g, x, mul(g, g.make<PowScalar>({x, 3}), 0.044715 + error));
    g.output(mul(g, mul(g, x, 0.5), add(g, g.make<Tanh>({mul(g, cubic, Gelu::tanh_gain)}), 1)));
    g.output(div(g, mul(g, x, clamp(g, add(g, x, 3 + error), {0, 6})), 6));
    g.run(RecomposeGelu{}).has<Gelu>(error == 0 ? 2 : 0);
    g.run(RecomposeHardSwish{}).has<HardSwish>(error == 0 ? 1 : 0);
  }
}

TEST_CASE("RecomposeSoftmax needs the sum of the same powers, with its axis kept") {
  Example g;
  const Value x = g.input({3, 3});
  const Value powers = g.make<Exp>({sub(g, x, reduce<Amax>(g, x, {1}))});
  g.outputs({div(g, powers, reduce<Sum>(g, powers, {1}, false)), div(g, powers, reduce<Sum>(g, x, {1}))});
  g.run(RecomposeSoftmax{}).changes_nothing();
  g.output(div(g, powers, reduce<Sum>(g, powers, {1})));
  g.run(RecomposeSoftmax{}).has<Softmax>(1);
}

TEST_CASE("A function that leaves an activation only far out is not taken for it") {
  Example g;
  const Value x = g.input_of({3}, {-1, 2, 9000});
  const Value gate = clamp(g, add(g, x, 3), {0, 6});
  g.output(div(g, mul(g, clamp(g, x, {-infinity, 5000}), gate), 6));
  g.run(RecomposeHardSwish{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

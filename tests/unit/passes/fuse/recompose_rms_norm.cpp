#include <passes/fuse/recompose_rms_norm.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

/// mean(x ** exponent) + eps
Value mean_power(const Example& g, Value x, const Operand& eps = 0.01, const Ints& axes = {-1}, double exponent = 2) {
  return add(g, reduce<MeanDim>(g, g.make<PowScalar>({x, exponent}), axes), eps);
}

TEST_CASE("RecomposeRmsNorm finds each spelling, with or without gamma") {
  Example g;
  const Value x = g.input({2, 4, 4});
  g.output(mul(g, g.weight({4}), mul(g, x, g.make<Rsqrt>({mean_power(g, x)}))));
  const testing::Outcome outcome = g.run(RecomposeRmsNorm{}).lacks<Mul>();
  CHECK(outcome.only<RmsNorm>()->weight.has_value());
  CHECK(outcome.only<RmsNorm>()->eps == double{0.01F});

  g.output(div(g, x, g.make<Sqrt>({mean_power(g, x, 0.5, {1, 2})})));
  g.output(mul(g, g.make<PowScalar>({add(g, 0.1, reduce<MeanDim>(g, mul(g, x, x), {2})), -0.5}), x));
  g.run(RecomposeRmsNorm{}).has<RmsNorm>(3).lacks<MeanDim>();
  g.lower({target_called("circle")}).has<RmsNorm>(3);
}

TEST_CASE("RecomposeRmsNorm checks the exponent, the axes, the x and the epsilon") {
  Example g;
  const Value x = g.input({2, 4, 4});
  const Values radicands{mean_power(g, x, 0.01, {-1}, 4), mean_power(g, x, 0.01, {1}),
                         mean_power(g, g.input({2, 4, 4})), mean_power(g, x, g.input_of({}, {0.01})),
                         reduce<MeanDim>(g, mul(g, x, x), {-1})};
  for (const Value radicand : radicands) g.output(mul(g, x, g.make<Rsqrt>({radicand})));
  g.run(RecomposeRmsNorm{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

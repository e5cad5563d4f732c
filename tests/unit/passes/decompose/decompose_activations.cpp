#include <passes/decompose/decompose_activations.hpp>

#include "../../helpers/corner_cases.hpp"

namespace lowering {
namespace {

TEST_CASE("Activations with arguments honour them") {
  Example g;
  const Value x = g.input_of({corners().length()}, corners());
  g.outputs({g.make<Gelu>({x, "tanh"}), g.make<LeakyRelu>({x, 2.5})});
  for (const Range bounds : {Range{-1, 2}, Range{-infinity, 1}, Range{0, 6}, Range{0, infinity}})
    g.output(clamp(g, x, bounds));
  g.run(DecomposeGelu{}).has<Tanh>(1).lacks<Erf>();
  g.run(DecomposeLeakyRelu{}).lacks<LeakyRelu>();
  g.run(DecomposeClamp{}).has<Clamp>(2).has<Minimum>(2).has<Maximum>(1);
}

TEST_CASE("DecomposeFloatHardSwish spares a quantized one") {
  unary_on<HardSwish>().run(DecomposeFloatHardSwish{}).lacks<HardSwish>();
  Example g;
  const Value quantized = g.make<Identity>({g.input({4})}, share({DType::Int8, {0.1}, {0}}));
  g.output(g.make<HardSwish>({quantized}));
  g.run(DecomposeFloatHardSwish{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

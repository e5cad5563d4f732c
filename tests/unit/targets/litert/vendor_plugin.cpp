#include <lowering/targets/litert/vendor_plugin.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("the vendors get only the updates and activations that their builders keep") {
  Example g;
  const Value cache = g.input({2, 3, 8, 4});
  g.output(g.make<Scatter>({cache, 2, g.input_of({1}, {5}, DType::Int32), g.input({2, 3, 1, 4})}));
  g.output(g.make<Scatter>({cache, 2, g.input_of({2}, {5, 1}, DType::Int32), g.input({2, 3, 2, 4})}));
  g.output(clamp(g, g.make<NhwcAvgPool2d>({cache, {2, 2}, {1, 1}}), {0, infinity}));
  const testing::Outcome outcome = g.lower({target_called("qualcomm")});
  CHECK(outcome.only<UpdateSlice>()->update.shape() == Shape{6, 1, 1, 4});
  g.lower({target_called("exynos")}).has<Clamp>(1);
}

TEST_CASE("the vendors' targets wrap norms in composites") {
  Example g;
  const Value x = g.input({1, 4, 3, 5});
  g.outputs({g.make<RmsNorm>({x, {3, 5}}), g.make<GroupNorm>({x, 2, g.weight({4})}), g.make<GroupNorm>({x, 1})});
  g.lower({target_called("qualcomm")}).has<RmsNormComposite>(1).has<GroupNormComposite>(1);
  g.lower({target_called("exynos")}).has<RmsNormComposite>(1).lacks<GroupNormComposite>();
}

}  // namespace
}  // namespace lowering

#include <passes/fuse/fuse_activations.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FuseActivations takes ReLU and ReLU6") {
  Example g;
  const Value x = g.input({1, 4, 4, 2});
  g.output(clamp(g, transpose(g, g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2})})), {0, 6}));
  g.outputs({clamp(g, add(g, x, x), {0, infinity}), clamp(g, g.make<NhwcAvgPool2d>({x, {2, 2}, {2, 2}}), {0, 6})});
  g.run(FuseActivations{}).lacks<Clamp>().has<ClampedAdd>(1);
}

TEST_CASE("FuseActivations spares other bounds, and a result that is read unclamped") {
  Example g;
  const Value x = g.input({4});
  const Value shared = add(g, x, 1);
  g.outputs({shared, clamp(g, shared, {0, 6}), clamp(g, add(g, x, 2), {0, 5})});
  g.run(FuseActivations{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

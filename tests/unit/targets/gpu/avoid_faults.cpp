#include <lowering/targets/gpu/avoid_faults.hpp>
#include <lowering/targets/gpu/forms.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("AvoidGpuFaults keeps the values of what it gives another form") {
  Example g;
  const Value x = g.input({3, 6, 7}), image = g.input({1, 5, 5, 4});
  const Value padded = pad(g, image, {0, 1, 2, 0}, {0, 0, 1, 0}, 3);
  g.outputs({sub(g, g.input({7}), g.weight({3, 6, 7})), pad_axis(g, x, 1, 1, 2), pad_axis(g, x, 2, 1, 0, -infinity),
             g.make<Flip>({x, 2}), g.make<CumSum>({x, 0}), g.make<ArgMax>({x, 2}), g.make<TopK>({x, 3}),
             g.make<NhwcAvgPool2d>({padded, {2, 2}, {1, 1}}),
             add(g, pad_axis(g, image, 3, 0, 4, 3), g.input({1, 5, 5, 8}))});
  g.run(AvoidGpuFaults{}).changes().lacks<GpuFault>();
}

TEST_CASE("AvoidGpuFaults computes a sum again for the reduction that would swallow it") {
  Example g;
  const Value features = add(g, g.input({2, 4}), g.input({2, 4}));
  g.outputs({features, reduce<Amax>(g, features, {1})});
  g.run(AvoidGpuFaults{}).has<Add>(2).lacks<GpuFault>();
}

TEST_CASE("AvoidGpuFaults leaves the usual layers alone") {
  Example g;
  const Value tokens = add(g, mul(g, g.input({1, 6, 7}), g.weight({7})), g.weight({1, 6, 7}));
  const Value positive = clamp(g, g.input({1, 5, 5, 4}), {0, infinity});
  g.outputs({tokens, g.make<NhwcMaxPool2d>({pad(g, positive, {0, 1, 1, 0}, {0, 1, 1, 0}), {3, 3}, {2, 2}})});
  g.run(AvoidGpuFaults{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

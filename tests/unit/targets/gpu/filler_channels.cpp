#include <lowering/targets/gpu/filler_channels.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Only channels whose filler may be infinite are reshaped before a sum") {
  Example g(exactly);
  const Value odd = g.make<Exp>({g.input({2, 5})}), x = g.input({2, 5});
  g.outputs({reduce<Sum>(g, odd, {0}), reduce<Sum>(g, g.make<Exp>({g.input({2, 8})}), {1}),
             reduce<Sum>(g, div(g, x, reduce<Amax>(g, x, {1})), {1})});
  g.run(ClearFillerChannels{}).changes_nothing();
  g.outputs(
      {reduce<MeanDim>(g, add(g, odd, 1), {1}), g.make<Linear>({g.make<Exp>({g.input({1, 1})}), g.weight({3, 1})})});
  g.run(ClearFillerChannels{}).never_feeds<Add, MeanDim>().never_feeds<Exp, Linear>();
}

}  // namespace
}  // namespace lowering

#include <lowering/targets/ethos_u/resizes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a bilinear resize is a nearest one, smoothed") {
  const Int factor = GENERATE(2, 4, 8);
  Example g;
  const Value x = g.input({1, 3, 4, 2});
  g.outputs({g.make<NhwcResizeBilinear>({x, {3 * factor, 4 * factor}}),
             g.make<NhwcResizeBilinear>({x, {2 * factor + 1, 3 * factor + 1}, true})});
  g.run(DecomposeResizeBeyond<0>{}).has<NhwcResizeNearest>(2).lacks<Gather>();
}

}  // namespace
}  // namespace lowering

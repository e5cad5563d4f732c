#include <passes/fuse/wrap_in_composites.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Norms are wrapped in composites whose bodies compute them, but for a single group") {
  Example g;
  const Value x = g.input({2, 4, 4, 4});
  g.output(g.make<GroupNorm>({x, 1}));
  g.run(WrapGroupNormInComposite{} | WrapRmsNormInComposite{}).changes_nothing();
  g.output(g.make<GroupNorm>({x, 2, g.weight({4}), {}, 0.1}));
  g.output(g.make<RmsNorm>({x, {4}, g.weight({4}), 0.1}));
  g.run(WrapGroupNormInComposite{}).has<GroupNormComposite>(1);
  g.run(WrapRmsNormInComposite{}).has<RmsNormComposite>(1);
}

TEST_CASE("Layer norms, instance norms and group norms of any rank are wrapped too") {
  Example g;
  const Value x = g.input({2, 4, 3, 2, 5});
  g.outputs({g.make<LayerNorm>({x, {2, 5}, g.weight({2, 5}), {}, 0.1}), g.make<LayerNorm>({g.input({6}), {6}}),
             g.make<GroupNorm>({x, 2}),
             g.make<NhwcInstanceNorm>({g.input({2, 3, 3, 4}), g.weight({4}), g.weight({4})})});
  g.run(WrapGroupNormInComposite{}).has<GroupNormComposite>(4);
}

}  // namespace
}  // namespace lowering

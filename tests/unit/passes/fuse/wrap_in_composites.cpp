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

}  // namespace
}  // namespace lowering

#include <passes/fuse/recompose_resize.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("only gathers that repeat rows and columns alike become a resize") {
  Example g;
  const Value x = g.input({2, 3, 2, 3});
  g.output(gather(g, gather(g, x, 2, Ints{0, 0, 1, 1}), 3, Ints{0, 0, 1, 1, 2, 2}));
  g.output(gather(g, gather(g, x, 2, Ints{0, 1, 1, 1}), 3, Ints{0, 0, 1, 1, 2, 2}));
  g.run(RecomposeNearestResize{}).has<NhwcResizeNearest>(1).has<Gather>(2);
}

}  // namespace
}  // namespace lowering

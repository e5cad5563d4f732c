#include <passes/cleanup/simplify_cats.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SimplifyCats joins a chain once, and lets slices read the parts") {
  Example g(exactly);
  Value rows = g.input({1, 2});
  for (Int i = 0; i < 80; ++i) rows = cat(g, {rows, g.input({1, 2})}, 0);
  g.outputs({rows, slice(g, rows, 0, 70, 1)});
  g.run(SimplifyCats{}).has<Cat>(1).never_feeds<Cat, Slice>();
}

}  // namespace
}  // namespace lowering

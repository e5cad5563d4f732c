#include <passes/layout/stack_outermost.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("StackOutermost joins the parts of a channel shuffle end to end") {
  for (const Int batch : {1, 3}) {
    Example g;
    const Values parts{g.input({batch, 3, 3, 3}), g.input({batch, 3, 3, 3}), g.input({batch, 3, 3, 3})};
    g.output(transpose(g, reshape(g, cat(g, parts, 3), {batch, 3, 3, 3, 3})));
    CHECK(g.run(StackOutermost{}).has<Permute>(1).only<Cat>()->dim == (batch == 1 ? 1 : 0));
  }
}

TEST_CASE("StackOutermost leaves parts that are not what the transpose interleaves") {
  Example g;
  const Value two = g.input({4, 2}), four = g.input({4, 4}), six = g.input({4, 6});
  g.output(transpose(g, reshape(g, cat(g, {two, six}, 1), {4, 2, 4})));
  g.output(transpose(g, reshape(g, cat(g, {four, four}, 1), {4, 4, 2})));
  g.output(transpose(g, reshape(g, cat(g, {four, four}, 1), {2, 2, 8})));
  g.output(transpose(g, reshape(g, cat(g, {four, four}, 1), {4, 2, 4}), 0, 1));
  g.run(StackOutermost{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

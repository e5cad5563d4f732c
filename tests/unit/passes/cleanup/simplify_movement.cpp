#include <passes/cleanup/simplify_movement.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SimplifyMovement merges runs of one op") {
  Example g;
  const Value x = g.input({3, 3, 3});
  g.outputs({permute(g, permute(g, x, {1, 2, 0}), {0, 2, 1}), reshape(g, reshape(g, x, {27}), {9, 3})});
  g.output(slice(g, slice(g, g.input({20}), 0, 1, 9, 2), 0, 2, 3, 3));
  g.output(pad_axis(g, pad_axis(g, x, 0, 1, 0), 1, 0, 2));
  g.output(expand(g, expand(g, g.input({1, 1}), {2, 1}), {2, 3}));
  g.output(slice(g, cat(g, {x, g.input({3, 3, 3})}, 1), 1, 3, 3));
  g.run(SimplifyMovement{}).has<Permute>(1).has<Reshape>(1).has<Slice>(1).has<Pad>(1).has<Expand>(1).lacks<Cat>();
}

TEST_CASE("SimplifyMovement keeps pads of two values, and a slice across a seam") {
  Example g;
  const Value x = g.input({4});
  g.outputs({pad_axis(g, pad_axis(g, x, 0, 1, 1, 5), 0, 1, 1), slice(g, cat(g, {x, x}, 0), 0, 3, 2)});
  g.run(SimplifyMovement{}).changes_nothing();
}

TEST_CASE("LowerFreePermuteToReshape takes only permutes that move no data") {
  Example g;
  const Value x = g.input({2, 1, 2});
  g.output(permute(g, x, {2, 1, 0}));
  g.run(LowerFreePermuteToReshape{}).changes_nothing();
  g.output(permute(g, x, {1, 0, 2}));
  g.run(LowerFreePermuteToReshape{}).has<Permute>(1).has<Reshape>(1);
}

TEST_CASE("DropReducedAxes takes only a reshape that drops just those axes") {
  Example g;
  const Value x = g.input({2, 3, 4});
  g.output(flatten(g, reduce<Sum>(g, x, {1})));
  g.run(DropReducedAxes{}).changes_nothing();
  g.output(squeeze(g, reduce<Amax>(g, x, {1}), 1));
  g.run(DropReducedAxes{}).changes().never_feeds<Amax, Reshape>();
}

}  // namespace
}  // namespace lowering

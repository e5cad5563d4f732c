#include <passes/fuse/compute_only_read_rows.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("ComputeOnlyReadRows runs a last layer on the token that is read") {
  Example g;
  const Value x = g.input({2, 6, 4});
  const auto heads = [&](Value y) { return transpose(g, reshape(g, y, {2, 6, 2, 2}), 1, 2); };
  const Value queries = heads(g.make<Linear>({x, g.weight({4, 4}), g.weight({4})}));
  const Value scores = add(g, g.make<MatMul>({queries, heads(x), false, true}), g.weight({6, 6}));
  const Value mixed = g.make<MatMul>({transpose(g, g.make<Softmax>({scores, 3})), heads(x), true});
  const Value sum = add(g, x, reshape(g, transpose(g, mixed, 1, 2), x.shape()));
  g.output(select(g, mul(g, sub(g, sum, reduce<MeanDim>(g, sum, {2})), g.weight({4})), 1, 4));
  const testing::Outcome outcome = g.run(ComputeOnlyReadRows{});
  CHECK(outcome.only<Linear>().result().shape() == Shape{2, 1, 4});
  g.lower(float_targets());
}

TEST_CASE("ComputeOnlyReadRows follows the last position of a sequence of any length") {
  Example g;
  const Size length = Size::symbol("n", 5);
  const Value logits = g.make<Linear>({g.input({length, 3}), g.weight({7, 3})});
  g.output(slice(g, g.make<Tanh>({logits}), 0, length - 1, 1));
  CHECK(g.run(ComputeOnlyReadRows{}).only<Linear>().result().shape() == Shape{1, 7});
}

TEST_CASE("ComputeOnlyReadRows leaves rows that are mixed, read otherwise, or cheap") {
  Example g;
  const auto layer = [&] { return g.make<Linear>({g.input({6, 3}), g.weight({6, 3})}); };
  const Value twice = layer(), whole = layer();
  g.outputs({slice(g, twice, 0, 0, 1), slice(g, twice, 0, 1, 1), slice(g, whole, 0, 0, 1), whole});
  const Values others{g.make<Softmax>({layer(), 0}), reshape(g, layer(), {9, 4}), g.make<Tanh>({g.input({6, 3})})};
  for (const Value x : others) g.output(slice(g, x, 0, 2, 1));
  const Value centred = layer();
  g.outputs({slice(g, sub(g, centred, reduce<MeanDim>(g, centred, {0})), 0, 0, 1), slice(g, layer(), 1, 0, 1)});
  g.run(ComputeOnlyReadRows{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

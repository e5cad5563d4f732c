#include <passes/fuse/spare_caches.hpp>

#include "../../helpers/attention_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("grouped heads are folded into the query, on every target") {
  Example g;
  g.output(grouped_attention(g, GENERATE(1, 3)));
  g.run(FoldGroupedHeads{}).lacks<Expand>().has<MatMul>(2);
  g.lower(float_targets()).lacks<Expand>();
}

TEST_CASE("heads that are tiled, and not repeated in turn, are not folded") {
  Example g;
  const Value spread = g.make<Expand>({g.input({1, 1, 2, 16, 4}), {1, 3, 2, 16, 4}});
  g.output(g.make<MatMul>({g.input({1, 6, 1, 16}), reshape(g, spread, {1, 6, 16, 4})}));
  g.run(FoldGroupedHeads{}).changes_nothing();
}

TEST_CASE("TransposeSmallerOperand moves the query and not the cache, unless that is no less") {
  for (const Int tokens : {1, 64}) {
    Example g;
    g.output(g.make<MatMul>({g.input({2, tokens, 8}), transpose(g, g.input({2, 64, 8}))}));
    const testing::Outcome outcome = g.run(TransposeSmallerOperand{});
    tokens == 1 ? outcome.has<Permute>(2) : outcome.changes_nothing();
  }
}

}  // namespace
}  // namespace lowering

#include <passes/layout/fold_shuffles.hpp>

#include "../../helpers/layout_puzzles.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldShuffles moves a chain of shuffles into the weights") {
  for (const Int groups : {2, 3}) {
    Example g;
    Value x = cat(g, {g.input({2, 3, 4, 9}), g.input({2, 3, 4, 9})}, 3);
    for (Int block = 0; block < 3; ++block) {
      x = shuffled(g, x, groups);
      const Value branch = g.make<NhwcConv2d>({slice(g, x, 3, 9, 9), g.weight({9, 1, 1, 9}), g.weight({9})});
      x = cat(g, {slice(g, x, 3, 0, 9), branch}, 3);
    }
    const Value spatial = g.make<NhwcDepthwiseConv2d>({shuffled(g, x, 2), g.weight({1, 2, 2, 18}), g.weight({18})});
    g.output(g.make<NhwcConv2d>({spatial, g.weight({5, 2, 1, 18})}));
    const testing::Outcome outcome = g.run(FoldShuffles{}).changes();
    if (groups == 2) outcome.lacks<Permute>().lacks<Reshape>();
  }
}

TEST_CASE("FoldShuffles leaves a shuffle that something else reads, and a transpose of pixels") {
  Example g;
  const Value x = g.input({1, 4, 4, 4}), kept = shuffled(g, x, 2);
  g.outputs({kept, g.make<NhwcConv2d>({kept, g.weight({3, 1, 1, 4})})});
  const Value pixels = reshape(g, transpose(g, reshape(g, x, {1, 4, 2, 2, 4}), 2, 3), x.shape());
  g.output(g.make<NhwcConv2d>({pixels, g.weight({3, 1, 1, 4})}));
  g.output(g.make<NhwcConv2d>({shuffled(g, g.input({1, 2, 2, 6}), 2), g.weight({4, 1, 1, 3})}));
  g.run(FoldShuffles{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

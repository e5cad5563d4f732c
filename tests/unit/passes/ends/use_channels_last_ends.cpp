#include <passes/ends/use_channels_last_ends.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("UseChannelsLastEnds permutes the ends that it is told to") {
  Example g;
  g.output(g.make<Conv2d>({g.input({1, 2, 4, 5}), g.weight({3, 2, 2, 2})}));
  g.run(UseChannelsLastEnds{}).changes_nothing();
  g.is_refused_by(UseChannelsLastEnds{{"y"}}, "no input or output 'y'");

  Graph graph = clone(g.graph());
  run(UseChannelsLastEnds{{"all"}}, graph);
  const Tensor x = Random(0).tensor(DType::Float32, {1, 2, 4, 5});
  CHECK(interpret(graph, {x.permuted({0, 2, 3, 1})})[0] == interpret(g.graph(), {x})[0].permuted({0, 2, 3, 1}));
  Example(std::move(graph)).lower(float_targets()).lacks<Permute>();
}

}  // namespace
}  // namespace lowering

#include <passes/decompose/decompose_fft.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("transforms become products whose matrices stay small") {
  const Int length = GENERATE(1, 6, 131, 200, 521, 1030);
  Example g;
  const Value x = g.input({2, length});
  const Values half = g.make_all<RealFft>({x});
  g.outputs(half + g.make_all<Fft>({x, g.input({2, length})}));
  g.output(g.make<InverseRealFft>({half[1], half[0], length}));
  const testing::Outcome done = g.run(together(DecomposeRealFft{}, DecomposeInverseRealFft{}, DecomposeFft{}));
  done.lacks<FourierOps>();
  for (const Node* layer : done.graph().nodes_of<Linear>())
    CHECK(element_count(layer->operand(1).shape()).fixed() < 150'000);
}

}  // namespace
}  // namespace lowering

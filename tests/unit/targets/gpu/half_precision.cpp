#include <lowering/targets/gpu/half_precision.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FitInHalfPrecision squares nothing above one") {
  Example g;
  const Value x = mul(g, g.input({4, 16}), 900);
  const Value mean = reduce<MeanDim>(g, mul(g, x, x), {1});
  g.outputs({mul(g, x, g.make<Rsqrt>({add(g, mean, 1e-5)})), reduce<MeanDim>(g, mul(g, x, x), {0}, false)});
  const testing::Outcome fitted = g.run(FitInHalfPrecision{});
  for (const Node* each : fitted.graph().nodes_of<MeanDim>()) CHECK(made_by<Div>(each->operand(0).node().operand(0)));
}

}  // namespace
}  // namespace lowering

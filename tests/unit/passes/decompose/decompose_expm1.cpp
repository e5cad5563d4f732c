#include <passes/decompose/decompose_expm1.hpp>

#include "../../helpers/corner_cases.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeExpM1 stays accurate near 0") {
  for (const double x : {1e-20, -1e-7, 1e-3, 0.249, -0.251, 3.0, -30.0}) {
    const Example g = unary_on<Expm1>({x});
    const testing::Outcome outcome = g.run(DecomposeExpM1{}).has<Exp>(1);
    CHECK(std::abs(g.evaluate(outcome.graph())[0].real(0) / std::expm1(x) - 1) < 1e-6);
  }
}

}  // namespace
}  // namespace lowering

#include <lowering/targets/ethos_u/long_linear.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a long linear layer is the sum of its halves") {
  Example g({.tolerance = 1e-3});
  g.output(g.make<Linear>({g.input({1, 66001}), g.weight({2, 66001}), g.weight({2}), {0, infinity}}));
  g.run(SplitLongLinear{}).has<Linear>(2);
}

}  // namespace
}  // namespace lowering

#include <passes/decompose/decompose_cdist.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeCDist honours p, and broadcasts batches") {
  for (const double p : {0.0, 0.5, 1.0, 2.0, 3.0, infinity}) {
    Example g;
    const Value x = g.input({2, 1, 3, 4});
    g.outputs({g.make<CDist>({x, g.input({3, 5, 4}), p}), g.make<CDist>({x, x, p})});
    g.run(DecomposeCDist{}).lacks<CDist>();
  }
}

}  // namespace
}  // namespace lowering

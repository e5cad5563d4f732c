#include <passes/half/split_extreme_factors.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

TEST_CASE("A factor beyond float16 is applied in steps") {
  Example g;
  const Value small = g.input_of({3}, {0, 1e-4, -3e-4}), large = g.input_of({3}, {0, 3e4, -5e4});
  const Values results{mul(g, small, 1e8), mul(g, -1e-8, large), div(g, large, 1e8), div(g, small, 1e-8)};
  g.output(results[GENERATE(0, 1, 2, 3)]);
  check_mended_for_half(g, SplitExtremeFactors{});
}

}  // namespace
}  // namespace lowering

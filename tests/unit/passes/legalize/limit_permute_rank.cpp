#include <passes/legalize/limit_permute_rank.hpp>

#include "../../helpers/limited_targets.hpp"

namespace lowering {
namespace {

TEST_CASE("LimitPermuteRank takes any permutation of rank 7") {
  Random random(0);
  Example g;
  const Value x = g.input({2, 2, 2, 1, 2, 2, 2});
  for (Int i = 0; i < 20; ++i) g.output(permute(g, x, random.permutation(7)));
  g.run(LimitPermuteRank<UpToRank<4>>{}).changes();
  g.run(LimitPermuteRank<UpToRank<5>>{}).changes();
}

}  // namespace
}  // namespace lowering

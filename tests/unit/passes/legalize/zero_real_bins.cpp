#include <passes/legalize/zero_real_bins.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("ZeroRealBins acts only where a sign is looked at") {
  Example g;
  const Values parts = g.make_all<RealFft>({g.input({2, 8})});
  g.output(less(g, mul(g, parts[1], parts[1]), 0));
  g.run(ZeroRealBins{}).changes_nothing();
  g.output(less(g, transpose(g, parts[1]), 0));
  g.run(ZeroRealBins{}).has<Where>(1);
}

}  // namespace
}  // namespace lowering

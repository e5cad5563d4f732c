#include <passes/legalize/keep_sums_accurate.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SplitLongSums splits a long mean, and leaves that of a feature map") {
  Example g;
  g.output(reduce<MeanDim>(g, g.input({1, 112, 112, 2}), {1, 2}));
  const Size side = Size::symbol("side", 7);
  g.output(reduce<MeanDim>(g, g.input({1, side, side, 16}), {1, 2}));
  g.run(SplitLongSums{}).changes_nothing();
  g.output(reduce<MeanDim>(g, g.input({70'000}), {0}));
  g.output(reduce<Sum>(g, g.input({Size::symbol("samples", 300)}), {0}));
  g.run(SplitLongSums{}).has<MeanDim>(4).has<Sum>(2);
}

TEST_CASE("RefineLongCumSums corrects a long running sum, or widens it") {
  Example g;
  g.output(g.make<CumSum>({g.input({2, 512}), 1}));
  g.run(RefineLongCumSums{}).changes_nothing();
  g.output(g.make<CumSum>({g.input({600, 2}), 0}));
  g.run(RefineLongCumSums{}).has<CumSum>(3);
  g.run(RefineLongCumSums{.has_float64 = true}).has<CumSum>(2).has<Cast>(2);
}

}  // namespace
}  // namespace lowering

// The passes that keep numbers right: they change what needs it, once, and leave ordinary networks alone.
#include <passes/all.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldFloat64Constants folds what feeds float64, and nothing else") {
  Example g;
  const Value late = cast(g, add(g, g.integers({1, 2}), 1 << 30), DType::Float64);
  g.output(mul(g, g.input({2}), cast(g, sub(g, late, 0x1p30), DType::Float32)));
  g.output(g.make<Exp>({g.weight({2})}));
  g.run(FoldFloat64Constants{} | ReplaceDTypes{{{DType::Float64, DType::Float32}}}).lacks<Add, Sub, Cast>().has<Exp>(1);
}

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

TEST_CASE("ZeroRealBins acts only where a sign is looked at") {
  Example g;
  const Values parts = g.make_all<RealFft>({g.input({2, 8})});
  g.output(less(g, mul(g, parts[1], parts[1]), 0));
  g.run(ZeroRealBins{}).changes_nothing();
  g.output(less(g, transpose(g, parts[1]), 0));
  g.run(ZeroRealBins{}).has<Where>(1);
}

TEST_CASE("RestoreInfinities leaves the quotients whose infinity cannot occur or cannot show") {
  Example g;
  const Value x = g.input({4}), y = g.input({4});
  g.outputs({div(g, x, 3), div(g, x, clamp(g, y, {1e-6, infinity})), g.make<Tanh>({div(g, x, y)})});
  g.run(RestoreInfinities{}).changes_nothing();
  g.output(div(g, y, x));
  g.run(RestoreInfinities{}).has<Where>(2);
}

}  // namespace
}  // namespace lowering

#include <passes/legalize/legalize_windows.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Windows get explicit padding, exact strides and a bias") {
  Example g;
  const Value x = g.input({1, 6, 6, 2});
  g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2}), {}, {2, 2}, {1, 1, 0, 0}}));
  g.output(g.make<NhwcMaxPool2d>({sub(g, x, 9), {3, 3}, {2, 2}, {1, 1, 1, 1}}));
  g.output(g.make<NhwcAvgPool2d>({x, {3, 3}, {2, 2}, {1, 1, 1, 1}, {0, 6}}));
  g.run(MakePaddingExplicit{}).has<Pad>(3);
  g.run(MakeStridesExact{}).has<Slice>(1);
  g.run(AddZeroBias{}).has<Constant>(3);
}

TEST_CASE("Windows that a format can say are left alone") {
  Example g;
  const Value x = g.input({1, 6, 6, 2});
  g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2}), g.weight({2}), {2, 2}, {0, 1, 0, 1}}));
  g.output(g.make<NhwcMaxPool2d>({x, {2, 2}, {2, 2}}));
  g.run(MakePaddingExplicit{} | MakeStridesExact{} | AddZeroBias{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

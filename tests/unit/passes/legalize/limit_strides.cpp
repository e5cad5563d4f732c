#include <passes/legalize/limit_strides.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

struct StridesUpToThree {
  using rejects = Set<StrideAbove<5>, StrideAbove<3>>;
};

TEST_CASE("LimitStrides takes strides above 3") {
  Example g;
  const Value x = g.input({1, 13, 13, 2});
  g.output(g.make<NhwcMaxPool2d>({x, {2, 2}, {3, 3}}));
  g.run(LimitStrides<StridesUpToThree>{}).changes_nothing();
  g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2}), {}, {4, 5}, {1, 0, 1, 1}}));
  g.output(g.make<NhwcAvgPool2d>({x, {3, 3}, {6, 1}, {1, 1, 1, 1}}));
  g.run(LimitStrides<StridesUpToThree>{}).has<Slice>(3);
}

}  // namespace
}  // namespace lowering

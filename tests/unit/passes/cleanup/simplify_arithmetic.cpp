#include <passes/cleanup/simplify_arithmetic.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SimplifyArithmetic drops what changes nothing") {
  Example g;
  const Value x = g.input({4, 1}), flags = g.input({4}, DType::Bool);
  g.output(div(g, sub(g, mul(g, 1, add(g, x, 0)), 0), 1));
  g.output(logical_or(g, logical_and(g, logical_not(g, logical_not(g, flags)), true), false));
  g.outputs({where(g, g.scalar(false, DType::Bool), 1, x), cast(g, cast(g, x, DType::Float64), DType::Float32)});
  g.outputs({g.make<Sum>({x, {1}}), gather(g, x, 0, Ints{1, 2})});
  g.outputs({clamp(g, clamp(g, x, {-1, 0.5}), {0, 6}), clamp(g, clamp(g, x, {-2, -1}), {0, 6})});
  g.run(SimplifyArithmetic{})
      .lacks<Arithmetic, LogicalAnd, LogicalOr, LogicalNot, Where, Cast, Sum, Gather>()
      .never_feeds<Clamp, Clamp>();
}

TEST_CASE("SimplifyArithmetic keeps what only looks idle") {
  Example g;
  const Value x = g.input({3});
  g.outputs({sub(g, 0, x), div(g, 1, x), mul(g, x, 0), add(g, x, g.constant_of({2, 1}, {0, 0})),
             gather(g, x, 0, Ints{0, 2})});
  for (const DType narrow : {DType::Float16, DType::Int32}) g.output(cast(g, cast(g, x, narrow), DType::Float32));
  g.run(SimplifyArithmetic{}).changes_nothing();
}

TEST_CASE("SkipBroadcasts drops an expansion unless the shape depends on it") {
  Example g;
  const Value row = expand(g, g.input({1, 3}), {2, 3});
  g.output(add(g, row, g.input({3})));
  g.run(SkipBroadcasts{}).changes_nothing();
  g.output(mul(g, row, g.input({2, 3})));
  g.run(SkipBroadcasts{}).changes().never_feeds<Expand, Mul>().has<Expand>(1);
}

}  // namespace
}  // namespace lowering

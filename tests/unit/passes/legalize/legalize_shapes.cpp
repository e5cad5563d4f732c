#include <passes/legalize/legalize_shapes.hpp>
#include <passes/legalize/limit_permute_rank.hpp>
#include <passes/legalize/limit_rank.hpp>

#include "../../helpers/limited_targets.hpp"

namespace lowering {
namespace {

struct AtMost64Parts {
  static constexpr TargetLimits limits{.cat_parts = 64};
};

TEST_CASE("AlignRanks gives all operands the rank of the result") {
  Example g;
  g.output(where(g, g.input({3}, DType::Bool), g.input({3, 3}), 0));
  g.run(AlignRanks{}).has<Reshape>(2);
}

TEST_CASE("Reductions keep their axes, and take them one at a time") {
  Example g;
  g.output(g.make<Sum>({g.input({3, 3, 3}), {0, 2}}));
  g.run(KeepReducedAxes{}).has<Sum>(1).has<Reshape>(1);
  g.run(ReduceOneAxisAtATime{}).has<Sum>(2);
}

TEST_CASE("RegularizeMatMul takes flags and broadcast batches") {
  Example g;
  g.output(g.make<MatMul>({g.input({2, 1, 3, 3}), g.input({2, 3, 3}), true, false}));
  g.output(g.make<MatMul>({g.input({2, 3}), g.input({4, 3}), false, true}));
  g.run(RegularizeMatMul{}).changes().has<MatMul>(2);
}

TEST_CASE("LowerGatherToRows takes any axis, and indices of any rank") {
  Example g;
  const Value x = g.input({4, 4, 4});
  g.outputs({gather(g, x, 0, g.input({}, DType::Int64)), gather(g, x, 1, g.input({2, 3}, DType::Int32)),
             gather(g, x, 2, Ints{3, 0})});
  g.run(LowerGatherToRows{}).has<GatherRows>(3);
}

TEST_CASE("DecomposeSteppedSlice takes every start and step") {
  Example g;
  const Value x = g.input({2, 7});
  for (const Int step : {2, 3, 5}) {
    for (const Int start : {0, 1}) g.output(slice(g, x, 1, start, detail::ceil_quotient(7 - start, step), step));
  }
  g.run(DecomposeSteppedSlice{}).changes();
}

TEST_CASE("SplitLongCat keeps the order of the parts") {
  Example g;
  Values parts;
  for (Int i = 0; i < 2 * AtMost64Parts::limits.cat_parts + 1; ++i) parts.push_back(g.weight({1}));
  g.output(cat(g, parts, 0));
  g.run(SplitLongCat<AtMost64Parts>{}).has<Cat>(3);
}

TEST_CASE("RegularizeRmsNorm gives it a weight, one axis and a rank that kernels take") {
  Example g;
  g.outputs(
      {g.make<RmsNorm>({g.input({4}), {4}}), g.make<RmsNorm>({g.input({2, 2, 2, 2, 3, 2}), {3, 2}, g.weight({3, 2})})});
  g.run(RegularizeRmsNorm{}).changes().has<RmsNorm>(2);
}

TEST_CASE("The passes for shapes leave regular ops alone") {
  Example g;
  const Value x = g.input({2, 3, 3});
  g.outputs({add(g, x, reduce<Sum>(g, x, {1})), g.make<MatMul>({x, x}), slice(g, x, 1, 1, 2)});
  g.outputs({cat(g, Values::filled(AtMost64Parts::limits.cat_parts, x), 0), g.make<RmsNorm>({x, {3}, g.weight({3})})});
  g.outputs({g.make<Linear>({g.input({2, 3}), g.weight({3, 3})}),
             g.make<Tanh>({permute(g, g.input({2, 2, 2, 2}), {3, 2, 1, 0})})});
  g.run(sequence(AlignRanks{}, KeepReducedAxes{}, ReduceOneAxisAtATime{}, RegularizeMatMul{}, LowerGatherToRows{},
                 DecomposeSteppedSlice{}, SplitLongCat<AtMost64Parts>{}, RegularizeRmsNorm{}, FlattenLinear{},
                 LimitRank{}, LimitPermuteRank<UpToRank<4>>{}, LimitPermuteRank<UpToRank<5>>{}))
      .changes_nothing();
}

}  // namespace
}  // namespace lowering

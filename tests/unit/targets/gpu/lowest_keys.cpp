#include <lowering/targets/gpu/lowest_keys.hpp>
#include <passes/legalize/rank_nan_first.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("LiftLowestKeys keeps the order of the lowest floats") {
  const LiftLowestKeys lift{GENERATE(DType::Float32, DType::Float16)};
  Example g;
  const Value x = g.input_of({1, 5}, {-infinity, lowest_of(DType::Float32), -3e38, -1e38, 2});
  g.outputs(g.make_all<TopK>({x, 5}));
  CHECK(g.evaluate(g.run(lift).changes().graph())[1].reals() == Reals{4, 3, 2, 1, 0});
}

TEST_CASE("The keys of a sort stay apart when they are lifted, and are not cleared of NaN again") {
  const double largest = highest_of(DType::Float32);
  Example g;
  const Value x = g.input_of({6}, {not_a_number, infinity, largest, largest - 0x1p104, 1, -infinity});
  g.output(g.make_all<TopK>({g.make<Neg>({sort_keys(g, x)}), 6})[1]);
  const auto lifted = g.run(sequence(LiftLowestKeys{}, RankNanFirst{})).has<NotEqual>(1);
  CHECK(g.evaluate(lifted.graph())[0].reals() == Reals{5, 4, 3, 2, 1, 0});
}

TEST_CASE("LiftLowestKeys follows its keys back to a scalar") {
  Example g;
  const Value low = reshape(g, g.input_of({}, {-infinity}), {1});
  g.outputs(g.make_all<TopK>({cat(g, {low, g.input_of({2}, {1, 2})}, 0), 3}));
  CHECK(g.evaluate(g.run(LiftLowestKeys{}).changes().graph())[1].reals() == Reals{2, 1, 0});
}

TEST_CASE("LiftLowestKeys leaves the scores of a layer alone") {
  Example g;
  g.outputs(g.make_all<TopK>({g.make<Linear>({g.input({2, 3}), g.weight({5, 3})}), 2}));
  g.run(LiftLowestKeys{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

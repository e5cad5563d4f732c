#include <lowering/targets/gpu/lowest_keys.hpp>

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

TEST_CASE("LiftLowestKeys leaves the scores of a layer alone") {
  Example g;
  g.outputs(g.make_all<TopK>({g.make<Linear>({g.input({2, 3}), g.weight({5, 3})}), 2}));
  g.run(LiftLowestKeys{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

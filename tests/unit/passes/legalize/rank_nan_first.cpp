#include <passes/legalize/rank_nan_first.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RankNanFirst keeps NaN above infinity, and that above the largest float") {
  Example g;
  const Value x = g.input_of({1, 5}, {highest_of(DType::Float32), 2, infinity, not_a_number, -1});
  g.output(g.make_all<TopK>({x, 4})[1]);
  CHECK(g.evaluate(g.run(RankNanFirst{}).has<NotEqual>(1).graph())[0].reals() == Reals{3, 2, 0, 1});
}

}  // namespace
}  // namespace lowering

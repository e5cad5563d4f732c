#include <lowering/targets/litert/nan_in_arg_max.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FindNanInArgMax finds the first NaN, also behind infinity") {
  Example g;
  const Value x = g.input_of({2, 3}, {infinity, not_a_number, not_a_number, 1, 5, 5});
  g.output(g.make<ArgMax>({x, 1}));
  CHECK(g.evaluate(g.run(FindNanInArgMax{}).changes().graph())[0].reals() == Reals{1, 1});
  g.lower({target_called("exynos"), target_called("qualcomm")}).has<NotEqual>(1);
}

}  // namespace
}  // namespace lowering

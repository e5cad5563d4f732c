#include <lowering/targets/executorch/compute_in_float.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

struct TakesSums {
  using accepts = Set<Add, Requantize>;
};

TEST_CASE("ComputeInFloat keeps the rounding of what the delegate lacks") {
  Example g;
  const SharedQuantization q = share({DType::Int8, {0.25}, {3}});
  const Value x = requantize(g, g.input_of({3}, {1, -2, 0.75}), q);
  g.output(requantize(g, g.make<Mul>({g.make<Add>({x, x}, q), x}, q), nullptr));
  const testing::Outcome outcome = g.run(ComputeInFloat<TakesSums>{});
  CHECK(outcome.graph().nodes_of<Add>()[0]->result().type().quantization != nullptr);
  CHECK(outcome.graph().nodes_of<Mul>()[0]->result().type().quantization == nullptr);
  CHECK(g.evaluate(outcome.graph())[0].reals() == Reals{2, 8, 1});
}

}  // namespace
}  // namespace lowering

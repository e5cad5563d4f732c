#include <lowering/targets/ethos_u/softmax.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a softmax without division is within a step of the true one") {
  const Int count = GENERATE(1, 7, 500, 3000);
  const double scale = GENERATE(0.002, 0.05, 0.5);
  const SharedQuantization steps = share({DType::Int8, {1.0 / 256}, {-128}});
  Example g({.values = false});
  const Value logits = requantize(g, mul(g, g.input({8, count}), 40 * scale), share({DType::Int8, {scale}, {3}}));
  g.output(requantize(g, g.make<Softmax>({logits, 1}, steps), nullptr));
  const Tensors inputs = random_inputs(g.graph());
  const Tensor wanted = interpret(g.graph(), inputs)[0];
  const Tensor got = interpret(g.run(LowerSoftmaxWithoutDivision{}).lacks<Softmax>().graph(), inputs)[0];
  double worst = 0;
  for (Int i = 0; i < got.count(); ++i) worst = std::max(worst, std::abs(got.real(i) - wanted.real(i)));
  CHECK(worst <= 1.0 / 256);
}

}  // namespace
}  // namespace lowering

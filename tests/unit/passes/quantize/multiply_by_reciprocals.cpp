#include <passes/quantize/multiply_by_reciprocals.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("MultiplyByReciprocals takes only divisors whose reciprocals float32 holds") {
  Example g(same_floats);
  const Value x = g.input({3, 2});
  for (const double divisor : {127.5, 0.0, 3e38}) g.output(g.make<Div>({x, g.constant_of({2}, {-3, divisor})}));
  g.run(MultiplyByReciprocals{}).has<Mul>(1).has<Div>(2);
}

}  // namespace
}  // namespace lowering

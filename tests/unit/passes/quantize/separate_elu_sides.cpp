#include <passes/quantize/separate_elu_sides.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SeparateEluSides keeps the values of a scaled ELU, without its choice") {
  Example g;
  const Value x = g.input({16});
  g.output(where(g, greater(g, x, 0), mul(g, x, 1.05), mul(g, g.make<Expm1>({mul(g, x, 0.5)}), 1.7)));
  g.run(SeparateEluSides{}).has<Expm1>(1).lacks<Where>();
}

}  // namespace
}  // namespace lowering

#include <passes/decompose/decompose_prelu.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A PReLU needs no select, whatever the sign of its slopes") {
  Example g(exactly);
  const Value x = g.input({5, 3}), is_positive = greater(g, x, 0);
  g.output(where(g, is_positive, x, mul(g, x, g.constant_of({3}, {1, 2, infinity}))));
  g.run(DecomposePRelu{}).changes_nothing();
  g.output(where(g, is_positive, x, mul(g, x, g.constant_of({3}, {0.25, -1, 3}))));
  g.run(DecomposePRelu{}).has<Where>(1);
}

}  // namespace
}  // namespace lowering

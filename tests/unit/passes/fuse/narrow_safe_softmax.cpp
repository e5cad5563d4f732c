#include <passes/fuse/narrow_safe_softmax.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("NarrowSafeSoftmax looks at the mask alone, and only where scores are a product") {
  Example g;
  const auto safe_softmax = [&](Value scores) {
    const Value is_visible = g.make<Any>({logical_not(g, equal(g, scores, -infinity)), Ints{-1}, true});
    return where(g, logical_not(g, is_visible), 0, g.make<Softmax>({scores, -1}));
  };
  const Value x = g.input({2, 2, 2}), mask = g.input_of({2, 2}, {0, -infinity, -infinity, -infinity});
  g.output(safe_softmax(add(g, x, mask)));
  g.run(NarrowSafeSoftmax{}).changes_nothing();
  g.outputs({safe_softmax(g.make<MatMul>({x, x})), safe_softmax(add(g, g.make<MatMul>({x, x}), mask))});
  g.run(NarrowSafeSoftmax{}).has<Equal>(1).has<Mul>(1).has<Softmax>(3);
}

}  // namespace
}  // namespace lowering

#include <passes/decompose/decompose_softmax.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeSoftmax does not overflow, and DecomposeInnerSoftmax spares the last axis") {
  Example g;
  const Value x = g.input_of({2, 2}, {1000, 999, -1000, -infinity});
  g.output(g.make<Softmax>({x, -1}));
  g.run(DecomposeSoftmax{}).lacks<Softmax>();
  g.run(DecomposeInnerSoftmax{}).changes_nothing();
  g.output(g.make<Softmax>({x, 0}));
  g.run(DecomposeInnerSoftmax{}).has<Softmax>(1);
}

TEST_CASE("TransposeQuantizedSoftmax pays for transposes only if there will be integers") {
  Example g;
  const Value x = g.input({3, 3, 3});
  g.outputs({g.make<Softmax>({x, 0}), g.make<Softmax>({x, -1})});
  g.run(TransposeQuantizedSoftmax{}).changes_nothing();
  g.run(TransposeQuantizedSoftmax{true}).lacks<InnerSoftmax>().has<Permute>(2);
}

}  // namespace
}  // namespace lowering

#include <passes/ends/pad_to_bounds.hpp>

#include "../../helpers/selections.hpp"

namespace lowering {
namespace {

TEST_CASE("padding stays out of sums, and is zero in the outputs") {
  Example g;
  const Value chosen = g.make<Exp>({positives(g, g.input_of({4}, {-1, 1, -2, 0.5}))});
  g.outputs({g.make<Log>({g.make<Flip>({chosen, 0})}), g.make<Log>({reduce<Prod>(g, chosen, {0}, false)})});
  Graph padded = clone(g.graph());
  run(PadToBounds{}, padded);
  const Tensors wanted{Tensor(DType::Float32, {4}, {0.5, 1, 0, 0}), Tensor(DType::Float32, {}, {1.5}),
                       Tensor(DType::Int32, {}, {2})};
  CHECK(!difference(g.evaluate(padded), wanted, 1e-6));
}

}  // namespace
}  // namespace lowering

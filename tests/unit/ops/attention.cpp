#include <ops/attention.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Attention weighs the values by the softmax of the scaled and masked scores") {
  Example g;
  const Value query = g.input_of({1, 2, 1, 1}, {0, 2 * std::log(3.0)}), keys = g.input_of({1, 1, 3, 1}, {0, 1, 9});
  const Value values = g.input_of({1, 1, 3, 1}, {4, 8, 100}), mask = g.input_of({3}, {0, 0, -infinity});
  g.output(g.make<Attention>({query, keys, values, mask, 0.5}));
  CHECK(!difference(g.evaluate(), {Tensor(DType::Float32, {1, 2, 1, 1}, {6, 7})}, 1e-6));
  g.lower(float_targets());
}

}  // namespace
}  // namespace lowering

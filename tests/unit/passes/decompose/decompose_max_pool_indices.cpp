#include <passes/decompose/decompose_max_pool_indices.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeMaxPoolIndices searches only if the indices are read") {
  Example g;
  const Values results = g.make_all<MaxPool2dWithIndices>({g.input({2, 2, 6, 5}), {3}, {2}, {1}, {1}, true});
  g.output(results[0]);
  g.run(DecomposeMaxPoolIndices{}).has<MaxPool2d>(1).lacks<ArgMax>();
  g.output(results[1]);
  g.run(DecomposeMaxPoolIndices{}).has<ArgMax>(1);
}

}  // namespace
}  // namespace lowering

#include <passes/cleanup/merge_common_subexpressions.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("MergeCommonSubexpressions merges chains, and equal small constants") {
  Example g;
  const Value x = g.input({3});
  g.output(sub(g, g.make<Sin>({mul(g, x, 2)}), g.make<Sin>({mul(g, x, 2)})));
  g.run(MergeCommonSubexpressions{}).has<Sin>(1).has<Mul>(1).has<Constant>(1);
}

TEST_CASE("MergeCommonSubexpressions tells arguments, dtypes and operand orders apart") {
  Example g;
  const Value x = g.input({3, 3}), y = g.input({3, 3});
  g.outputs({g.make<Flip>({x, 0}), g.make<Flip>({x, 1}), sub(g, x, y), sub(g, y, x), mul(g, x, 2), mul(g, x, 3)});
  g.outputs({g.scalar(0, DType::Int32), g.scalar(0.0, DType::Float32), g.scalar(-0.0, DType::Float32)});
  g.run(MergeCommonSubexpressions{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

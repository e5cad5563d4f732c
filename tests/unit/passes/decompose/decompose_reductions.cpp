#include <passes/decompose/decompose_reductions.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Reductions and scans decompose for floats and integers") {
  for (const DType dtype : {DType::Float32, DType::Int32}) {
    Example g;
    const Value x = g.input_of({2, 5}, {3, -1, 3, 2, -2, -4, 1, 2, 2, 1}, dtype);
    g.outputs({g.make<Amin>({x, {1}}), g.make<Prod>({x, {1}}), g.make<Prod>({x}), g.make<CumSum>({x, 1}),
               g.make<ArgMax>({x, 1})});
    g.run(DecomposeAmin{}).lacks<Amin>();
    g.run(DecomposeProd{}).lacks<Prod>();
    g.run(DecomposeCumSum{}).lacks<CumSum>();
    g.run(DecomposeIntegerProd{}).has<Prod>(is_float(dtype) ? 2 : 0);
    const testing::Outcome search = g.run(DecomposeIntegerArgMax{});
    is_float(dtype) ? search.changes_nothing() : search.changes();
  }
}

}  // namespace
}  // namespace lowering

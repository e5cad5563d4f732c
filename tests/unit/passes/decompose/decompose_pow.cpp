#include <passes/decompose/decompose_pow.hpp>
#include <passes/decompose/lower_pow2_to_mul.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Other powers are for DecomposePowScalar") {
  for (const double exponent : {0.0, 1.0, 3.0, -2.0, 0.5, -0.5, 2.001, 7.0, 11.0}) {
    Example g;
    g.output(g.make<PowScalar>({g.input_of({5}, {-1.5, -1, 0, 0.5, 1.5}), exponent}));
    g.run(LowerPow2ToMul{}).changes_nothing();
    g.run(DecomposePowScalar{}).lacks<PowScalar>();
  }
}

}  // namespace
}  // namespace lowering

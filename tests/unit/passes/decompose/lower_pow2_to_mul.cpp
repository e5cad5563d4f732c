#include <passes/decompose/lower_pow2_to_mul.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("LowerPow2ToMul makes a float of an integer to the power 2.0") {
  Example g;
  const Value integers = g.input_of({2}, {-3, 100}, DType::Int8);
  g.outputs(
      {g.make<PowScalar>({integers, 2.0}), g.make<PowScalar>({integers, 2}), g.make<PowScalar>({g.input({3}), 2})});
  g.run(LowerPow2ToMul{}).lacks<PowScalar>().has<Mul>(3).returns(DType::Float32, 0).returns(DType::Int8, 1);
}

}  // namespace
}  // namespace lowering

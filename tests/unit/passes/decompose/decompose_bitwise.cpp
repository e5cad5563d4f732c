#include <passes/decompose/decompose_bitwise.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeBitwiseXor keeps every bit, the sign too") {
  const DType dtype = GENERATE(DType::UInt8, DType::Int8, DType::Int32, DType::Int64);
  const double low = std::max(lowest_of(dtype), -0x1p53), high = std::min(highest_of(dtype), 0x1p53 - 1);
  Example g(exactly);
  g.output(g.make<BitwiseXor>(
      {g.input_of({5}, {low, high, 0, 85, low}, dtype), g.input_of({5}, {high, high, low, 51, 1}, dtype)}));
  g.run(DecomposeBitwiseXor{}).lacks<BitwiseXor>();
}

}  // namespace
}  // namespace lowering

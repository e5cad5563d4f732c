#include <passes/decompose/decompose_any.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeAny takes any dtype, and any list of axes") {
  for (const DType dtype : {DType::Bool, DType::UInt8, DType::Int64, DType::Float32}) {
    Example g;
    const Value x = g.input_of({2, 3}, {0, 0, 0, -1, 0, 1}, dtype);
    g.outputs(
        {g.make<Any>({x}), g.make<Any>({x, Ints{-1}}), g.make<Any>({x, Ints{0, 1}, true}), g.make<Any>({x, Ints{}})});
    g.output(g.make<Any>({g.input({2, 0}, dtype), Ints{1}}));
    g.run(DecomposeAny{}).lacks<Any>().returns(dtype == DType::UInt8 ? dtype : DType::Bool);
  }
}

}  // namespace
}  // namespace lowering

#include <passes/decompose/decompose_add_tensor.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeAddTensor honours alpha and promotion") {
  Example g;
  g.output(g.make<AddTensor>({g.input({2, 3}, DType::Int32), g.input({3}), -2.5}));
  g.output(g.make<AddTensor>({g.input({3}, DType::Int64), g.input({3}, DType::Int8)}));
  g.run(DecomposeAddTensor{}).has<Mul>(1).returns(DType::Float32, 0).returns(DType::Int64, 1);
}

}  // namespace
}  // namespace lowering

#include <passes/decompose/decompose_fill.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeFill keeps the dtype") {
  for (const DType dtype : {DType::Float16, DType::Int32, DType::Bool}) {
    Example g;
    g.output(g.make<Fill>({transpose(g, g.input({2, 3}, dtype)), 2.5}));
    g.run(DecomposeFill{}).lacks<Fill, Expand, Permute>().returns(dtype);
  }
}

TEST_CASE("DecomposeFill expands at run time to a dynamic size") {
  Example g;
  g.output(g.make<Fill>({g.input({Size::symbol("n", 3), 2}), -1}));
  g.run(DecomposeFill{}).has<Expand>(1);
}

}  // namespace
}  // namespace lowering

#include <passes/legalize/read_indices.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("an index from item() needs no dynamic size") {
  Example g;
  const Size row = Size::symbol("row", 1, {0, 3});
  g.make<DefineSize>({g.input_of({}, {2}, DType::Int32), row});
  g.output(add(g, slice(g, g.input({6, 2}), 0, row + 1, 2), number(g, row * 3, DType::Float32)));
  g.run(ReadIndices{}).lacks<DefineSize, SizeValue>().has<Gather>(1);
}

}  // namespace
}  // namespace lowering

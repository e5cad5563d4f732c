// The limits of TOSA's level.
#include "../../support.hpp"

namespace lowering {
namespace {

Subgraph nested_branches(Int depth) {
  Subgraph graph = std::make_shared<Graph>();
  const AnyBuilder b(*graph);
  const Value x = b.input("x", {});
  if (depth == 0) {
    b.output(add(b, x, 1));
  } else {
    b.output(b.make<Cond>({greater(b, x, depth), nested_branches(0), nested_branches(depth - 1), {x}}));
  }
  return graph;
}

TEST_CASE("Branches that nest deeper than TOSA's level are refused") {
  Example(clone(*nested_branches(6))).lower({target_called("tosa")}).has<Cond>(6);
  const Example deeper(clone(*nested_branches(7)));
  CHECK(testing::count<Cond>(deeper.lower({target_called("tflite")}).graph()) == 7);
  try {
    deeper.lower({target_called("tosa")});
    FAIL("it was written");
  } catch (const testing::Failure& failure) {
    CHECK(std::string_view(failure.what()).find("nested more than 6 deep") != std::string_view::npos);
  }
}

}  // namespace
}  // namespace lowering

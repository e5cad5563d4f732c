#include <passes/ends/rename_ends.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RenameEnds swaps names, and refuses to give two ends the same") {
  const Example g =
      Example::of_text("graph(%a: float32[2], %b: float32[2]) {\n %c = Sub(self=%a, other=%b)\n return gap=%c\n}");
  Graph graph = clone(g.graph());
  run(RenameEnds{{{"a", "b"}, {"b", "a"}, {"gap", "scores"}}}, graph);
  CHECK(graph.input_name(0) == "b");
  CHECK(graph.outputs()[0].name == "scores");
  CHECK(g.evaluate(graph) == g.evaluate());
  g.is_refused_by(RenameEnds{{{"a", "b"}}}, "two inputs would be called b");
}

}  // namespace
}  // namespace lowering

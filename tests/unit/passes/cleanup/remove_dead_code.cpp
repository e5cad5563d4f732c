#include <passes/cleanup/remove_dead_code.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("RemoveDeadCode removes what no output needs, but no input") {
  Graph graph;
  const AnyBuilder b(graph);
  b.make<Cos>({b.make<Sin>({b.input("unused", {2})})});
  b.output(b.make<Exp>({b.input("x", {2})}));
  CHECK(run(RemoveDeadCode{}, graph).changed);
  CHECK(graph.nodes().size() == 3);
  CHECK(graph.inputs().size() == 2);
  CHECK_FALSE(run(RemoveDeadCode{}, graph).changed);
}

}  // namespace
}  // namespace lowering

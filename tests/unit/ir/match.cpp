// Nodes seen as ops.
#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A match that was not found cannot be read") {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {2}), negated = b.make<Neg>({x});
  CHECK((*made_by<Neg>(negated))->self == x);
  CHECK_FALSE(made_by<Abs>(negated));  // though it has the same Args
  CHECK_THROWS_AS(*made_by<Abs>(negated), Error);
}

}  // namespace
}  // namespace lowering

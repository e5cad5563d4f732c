// Nodes seen as ops.
#include <ops/rank_forms.hpp>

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

struct AnyRank : HighRank {
  static bool matches(const Node& node) { return !node.is_leaf(); }
};

TEST_CASE("A form is looked for once a graph may have it, and one that derives from it always is") {
  Example g;
  const Value x = g.make<Tanh>({g.input({2, 2})});
  const auto count = [&](const detail::Item& form) { return detail::nodes_matching(g.graph(), form).length(); };
  CHECK(detail::item<HighRank>().is_ruled_out_of(g.graph()));
  CHECK(count(detail::item<AnyRank>()) == 1);
  g.make<Tanh>({reshape(g, x, {1, 1, 1, 2, 2})});
  CHECK(count(detail::item<HighRank>()) == 1);
}

}  // namespace
}  // namespace lowering

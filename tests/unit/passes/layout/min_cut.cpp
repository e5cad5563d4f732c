#include <passes/layout/min_cut.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("MinCut agrees with brute force") {
  Random random(0);
  for (Int round = 0; round < 300; ++round) {
    const Int vertices = random.between(2, 8);
    detail::MinCut cut;
    for (Int vertex = 2; vertex < vertices; ++vertex) cut.add_vertex();
    List<Ints> edges;  // from, to, capacity
    for (Int left = random.between(0, 20); left > 0; --left) {
      edges.push_back({random.between(0, vertices - 1), random.between(0, vertices - 1), random.between(0, 9)});
      cut.add_edge(edges.back()[0], edges.back()[1], edges.back()[2]);
    }
    const auto cost_of = [&](Int sink_side) {
      Int cost = 0;
      for (const Ints& edge : edges) cost += (sink_side >> edge[0] & 1) < (sink_side >> edge[1] & 1) ? edge[2] : 0;
      return cost;
    };
    Int best = detail::MinCut::unbounded;
    for (Int others = 0; others < Int{1} << (vertices - 2); ++others) best = std::min(best, cost_of(others * 4 + 2));

    CAPTURE(round);
    REQUIRE(cut.solve() == best);
    Int chosen = 0;
    for (const Int vertex : iota(vertices)) chosen |= Int{cut.on_sink_side(vertex)} << vertex;
    REQUIRE(cost_of(chosen) == best);
  }
}

}  // namespace
}  // namespace lowering

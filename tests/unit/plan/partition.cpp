#include <lowering/plan/partition.hpp>
#include <ops/target_limits.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

struct SmallDevice {
  using accepts = Set<Add, Mul, Neg, Tanh, Reshape, Permute>;
  static constexpr TargetLimits limits{.rank = 4, .axis = 100};
};

TEST_CASE("A region never feeds itself through the outside") {
  const Example g = Example::of_text(R"(graph(%x: float32[3]) {
    %a = Neg(self=%x)
    %outside = Sin(self=%a)
    %beside = Tanh(self=%a)
    %y = Add(self=%outside, other=%beside)
    return y=%y
  })");
  Graph graph = clone(g.graph());
  const Partitioning parts = partition<SmallDevice>(graph);
  REQUIRE(parts.regions.size() == 2);
  CHECK(parts.regions[0]->nodes_of<Tanh>().size() == 1);
  CHECK(parts.regions[1]->nodes_of<Add>().size() == 1);
  REQUIRE(parts.outside.size() == 1);
  CHECK(parts.outside[0].reason == "this target has no Sin");
  CHECK(g.evaluate(graph)[0].reals() == g.evaluate()[0].reals());
}

TEST_CASE("A partition reaches into branches, copies constants into regions, and says why nodes stayed") {
  const Example g = Example::of_text(R"(graph(%p: bool[], %x: float32[3], %long: float32[101]) {
    %k = Constant(data=float32[3]{...})
    %a = Mul(self=%x, other=%k)
    %y = Cond(pred=%p, operands=[%a], true_graph=graph(%v: float32[3]) { %w = Neg(self=%v) return %w },
              false_graph=graph(%v: float32[3]) { return %v })
    %z = Neg(self=%long)
    return %y, %z, %k
  })",
                                     {.second_run = false});
  const testing::Outcome outcome = g.run(Partition<SmallDevice>{});
  outcome.has<Region>(2).notes("no Cond").notes("no length of an axis above 100");
  CHECK(outcome.graph().nodes_of<Region>()[0]->operand_count() == 1);
}

/// The regions from which a way leads to each value, and those from which one leads through the outside.
void check_no_regions_could_merge(const Graph& graph) {
  ValueMap<Nodes> behind, behind_the_outside;
  Nodes earlier;
  for (const Node* node : graph.order()) {
    Nodes all, parted;
    for (const Value operand : node->operands()) {
      all.append(behind[operand]);
      parted.append(node->is<Region>() ? behind_the_outside[operand] : behind[operand]);
    }
    if (node->is<Region>()) {
      for (const Node* region : earlier) CHECK(parted.contains(region));
      earlier.push_back(node);
      all.push_back(node);
    }
    for (const Value result : node->results()) {
      behind[result] = all;
      behind_the_outside[result] = parted;
    }
  }
}

TEST_CASE("A partition keeps the values, takes all that the device can run, and has no two regions that could be one",
          "[random]") {
  Int several = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const Example g(testing::random_graph(seed, 14));
    Graph graph = clone(g.graph());
    const Partitioning parts = partition<SmallDevice>(graph);
    verify(graph);
    CHECK(difference(g.evaluate(graph), g.evaluate(), 0).value_or("").empty());
    const detail::Acceptance& device = detail::acceptance_of<SmallDevice>;
    for (const Subgraph& region : parts.regions) CHECK(detail::problems_of(*region, device).empty());
    for (const Node* node : graph.order()) CHECK((node->is_leaf() || !device.objection(*node).empty()));
    check_no_regions_could_merge(graph);
    several += parts.regions.size() > 1 ? 1 : 0;
  }
  CHECK(several >= 5);
}

}  // namespace
}  // namespace lowering

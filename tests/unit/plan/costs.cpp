#include <lowering/plan/costs.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("costs count a layer's multiplications and its weight once, and memory what is alive") {
  const SharedSource source = std::make_shared<Source>(Source{"linear", {}, {}, "head"});
  Graph graph;
  const AnyBuilder root(graph), head(graph, source);
  const Value weight = root.constant(Tensor(DType::Float32, {5, 5}));
  root.output(root.make<Tanh>({head.make<Linear>({head.make<Linear>({root.input("x", {2, 5}), weight}), weight})}));
  const List<ModuleCost> costs = costs_by_module(graph);
  CHECK(costs[0].module == "head");
  CHECK(costs[0].work == 100);
  CHECK(costs[0].bytes == 100);
  CHECK(costs[1].work == 10);
  for (const MemoryUse& step : memory_by_step(graph)) CHECK(step.bytes == 80);
}

}  // namespace
}  // namespace lowering

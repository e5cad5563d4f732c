#include <lowering/targets/onert/reused_memory.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("CopyReadOutputs copies an output that another op reads") {
  Example g;
  const Value y = g.make<Sin>({g.input({2})});
  g.output(g.make<Cos>({y}));
  g.run(CopyReadOutputs{}).changes_nothing();
  g.output(y);
  g.run(CopyReadOutputs{}).has<Identity>(1);
}

TEST_CASE("A constant that a branch shares with an output is copied for the branch") {
  Example g;
  const auto branch = [] {
    Subgraph graph = std::make_shared<Graph>();
    graph->add_output(AnyBuilder(*graph).make<Sin>({graph->add_input("x", {DType::Float32, {2}})}));
    return graph;
  };
  const Value shared = g.constant_of({2}, {1, 2});
  g.outputs({g.make<Cond>({greater(g, g.input({}), 0), branch(), branch(), {shared}}), shared});
  g.run(CopyControlFlowOperands{}).has<Identity>(1);
}

}  // namespace
}  // namespace lowering

// The kit must catch each kind of bad pass, or the other tests prove nothing. Then it is turned on whole pipelines.
#include <passes/decompose/decompose_mean_dim.hpp>
#include <passes/decompose/lower_pow2_to_mul.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

struct TurnsSineIntoCosine {
  using removes = Set<Sin>;
  using emits = Set<Cos>;
  Value operator()(Match<Sin> sine, Builder<emits> b) const { return b.make<Cos>({sine->self}); }
};

struct KeepsItsSine {
  using removes = Set<Sin>;
  Rewrite operator()(Match<Sin> /*sine*/, Builder<Set<>> /*b*/) const { return decline({"not today"}); }
};

/// Copies the first output, each time that it runs.
template <class Declared, bool admits_it>
struct CopiesOutput {
  using emits = Declared;
  PassResult operator()(Graph& graph) const {
    graph.set_output(0, AnyBuilder(graph).make<Identity>({graph.output_values()[0]}));
    return {admits_it};
  }
};

/// Right in shape whenever the sizes are equal, and wrong in value.
struct InvertsPermutes {
  using emits = Set<Permute>;
  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* node : graph.nodes_of<Permute>()) {
      const Match<Permute> old(*node);
      if (old->self.shape().picked(inverse(old->dims)) != old.result().shape()) continue;
      graph.replace(old.result(), Builder<emits>(graph).make<Permute>({old->self, inverse(old->dims)}));
      result.changed = true;
    }
    return result;
  }
};

TEST_CASE("The kit catches a bad pass unasked, and prints the graph") {
  Example g;
  g.output(g.make<Sin>({g.input({4})}));
  CHECK_THROWS_WITH(g.run(TurnsSineIntoCosine{}), says("the values change") && says("Sin(self=%x0)") && says("Cos("));
  CHECK_THROWS_WITH(g.run(KeepsItsSine{}), says("it left") && says("not today"));
  CHECK_THROWS_WITH(g.run(CopiesOutput<Set<>, true>{}), says("Identity, which is not among its emits"));
  CHECK_THROWS_WITH(g.run(CopiesOutput<Set<Identity>, true>{}), says("a second run changes the graph"));
  CHECK_THROWS_WITH(g.run(CopiesOutput<Set<Identity>, false>{}), says("says that it did not"));
  CHECK_THROWS_WITH(Example().run(KeepsItsSine{}), says("has no output"));
  g.is_refused_by(KeepsItsSine{}, "not today");
  CHECK_THROWS_AS(g.is_refused_by(TurnsSineIntoCosine{}, ""), testing::Failure);
}

TEST_CASE("Each assertion of the kit can hold and can fail") {
  Example g;
  g.output(g.make<Sin>({g.make<PowScalar>({g.input({4}), 2})}));
  const testing::Outcome outcome = g.run(LowerPow2ToMul{});
  outcome.changes().lacks<PowScalar, Cos>().has<Mul>(1).has_at_most<Mul>(1).has_at_least<Mul>(1);
  outcome.never_feeds<Sin, Mul>().returns(DType::Float32).computes_in<Mul>(DType::Float32);

  CHECK_THROWS_WITH(outcome.lacks<Mul>(), says("kit.cpp:") && says("there should be no Mul") && says("graph(%x0"));
  CHECK_THROWS_WITH(outcome.has<Mul>(2), says("exactly 2 Mul, not 1"));
  CHECK_THROWS_WITH(outcome.has_at_most<Mul>(0), says("at most 0"));
  CHECK_THROWS_WITH(outcome.has_at_least<Mul>(2), says("at least 2"));
  CHECK_THROWS_WITH((outcome.never_feeds<Mul, Sin>()), says("should not feed"));
  CHECK_THROWS_WITH(outcome.returns(DType::Int32), says("should be int32"));
  CHECK_THROWS_WITH(outcome.computes_in<Mul>(DType::Int8), says("should be int8"));
  CHECK_THROWS_WITH(outcome.changes_nothing(), says("should not change"));
  CHECK_THROWS_WITH(outcome.notes("narrowed"), says("should say 'narrowed'"));
  CHECK_THROWS_WITH(g.run(DecomposeMeanDim{}).changes(), says("should change"));
}

TEST_CASE("The kit runs real pipelines up to a pass") {
  Example g;
  g.output(g.make<MeanDim>({g.make<PowScalar>({g.input({2, 3}), 2}), {1}}));
  g.lower_through<LowerPow2ToMul>(float_targets()).lacks<PowScalar>().has<MeanDim>(1);
  g.lower_through<DecomposeMeanDim>(float_targets()).lacks<MeanDim>();
  CHECK(g.lower(float_targets()).runs().size() == float_targets().size());
  CHECK_THROWS_WITH(g.lower_through<KeepsItsSine>(float_targets()), says("none of the targets runs KeepsItsSine"));
}

TEST_CASE("Random graphs are repeatable, and have the ops and ranks that they promise") {
  CHECK(to_string(testing::random_graph(7)) == to_string(testing::random_graph(7)));
  std::set<std::string_view> ops;
  Int highest_rank = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Graph graph = testing::random_graph(seed);
    for (const Node* node : graph.order()) {
      ops.insert(node->op().name);
      highest_rank = std::max(highest_rank, node->result().rank());
    }
  }
  CHECK(highest_rank == 7);
  for (const char* op :
       {"Permute", "Reshape", "Expand", "Pad", "Cat", "Slice", "Sum", "Conv2d", "MaxPool2d", "AvgPool2d"})
    CHECK(ops.contains(op));
}

TEST_CASE("A failing random graph shrinks to the node at fault") {
  const auto test = [](const Example& g) { g.run(InvertsPermutes{}); };
  CHECK_THROWS_WITH(testing::for_random_graphs({}, test, {.second_run = false}),
                    says("shrinks to graph(%x0") && says("= Permute(self=%x0") && says("return output_0=%1\n"));
}

/// LOWERING_SEEDS=N runs N graphs in place of the usual few, for a longer search.
TEST_CASE("Random graphs keep their values through every pipeline", "[random]") {
  const char* wanted = std::getenv("LOWERING_SEEDS");  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  const List<Target> targets = float_targets();
  const testing::Seeds seeds{.count = wanted != nullptr ? std::stoull(wanted) : 40};
  CHECK_NOTHROW(testing::for_random_graphs(seeds, [&](const Example& g) { g.lower(targets); }));
}

}  // namespace
}  // namespace lowering

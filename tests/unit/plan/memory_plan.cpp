#include <lowering/plan/memory_plan.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

/// Runs a plan with every value in its arena, an element to a byte offset, so that a wrong overlap changes the results.
class Arena {
 public:
  Arena(const Graph& graph, const MemoryPlan& plan)
      : graph_(graph), plan_(plan), cells_(Reals::of_length(plan.bytes)) {}

  Tensors run(const Tensors& inputs) {
    for (Int i = 0; i < inputs.length(); ++i) store(graph_.inputs()[i], inputs[i]);
    for (const Node* node : plan_.order) {
      Tensors operands;
      for (const Value operand : node->operands()) operands.push_back(load(operand));
      const auto lookup = [&](Value operand) -> const Tensor& { return operands[node->operands().index_of(operand)]; };
      const Bindings no_symbols;
      const Tensors results = node->op().evaluate(node->erased_args(), {node->types(), no_symbols, lookup, {}});
      for (const Value result : node->results()) store(result, results[result.index()]);
    }
    Tensors outputs;
    for (const Value output : graph_.output_values()) outputs.push_back(load(output));
    return outputs;
  }

 private:
  double& cell(Value value, Int element) { return cells_[*plan_.offset_of(value) + bytes_of(value.dtype(), element)]; }

  void store(Value value, const Tensor& values) {
    for (Int i = 0; i < values.count(); ++i) cell(value, i) = values.real(i);
  }

  Tensor load(Value value) {
    if (const LazyTensor* data = constant_data(value)) return data->load();
    Tensor values(value.dtype(), fixed(value.shape()));
    for (Int i = 0; i < values.count(); ++i) values.set_real(i, cell(value, i));
    return values;
  }

  const Graph& graph_;
  const MemoryPlan& plan_;
  Reals cells_;
};

TEST_CASE("A graph that runs in its planned arena gives the same values", "[random]") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const Graph graph = testing::random_graph(seed, 14);
    const MemoryPlan plan = plan_memory(graph, {.alignment = seed % 2 == 0 ? 4 : 16});
    const Tensors inputs = random_inputs(graph);
    CHECK(difference(Arena(graph, plan).run(inputs), interpret(graph, inputs), 0).value_or("").empty());
    CHECK(plan.lower_bound_of_any_order <= plan.lower_bound);
    CHECK(plan.lower_bound <= plan.bytes);
    CHECK(plan_memory(graph).bytes <= plan_memory(graph, {.reorders = false}).bytes);
  }
}

TEST_CASE("Views and results in place share their operand's memory, unless it is needed later") {
  Example g;
  const Value x = g.input({4, 16}), rows = g.make<Slice>({g.make<Neg>({x}), {2, 0}, {2, 16}, {1, 1}});
  g.output(reshape(g, rows, {32}));
  CHECK(plan_memory(g.graph()).bytes == 256);
  CHECK(plan_memory(g.graph()).offset_of(rows) == 128);
  CHECK(plan_memory(g.graph(), {.keeps_inputs = true}).bytes == 512);
  CHECK(plan_memory(g.graph(), {.works_in_place = [](const Node&) { return false; }}).bytes == 512);
  g.output(x);
  CHECK(plan_memory(g.graph()).bytes == 512);
}

TEST_CASE("A plan chooses the order that needs least") {
  const Graph graph = testing::parse_with_seeded_weights(R"(graph(%x: float32[4]) {
    %k = Constant(data=float32[64, 1]{...})
    %kept = Mul(self=%x, other=%k)
    %passing = Add(self=%x, other=%k)
    %small = Sum(self=%passing, dim=[0])
    %y = Sub(self=%kept, other=%small)
    return %y
  })");
  CHECK(plan_memory(graph, {.reorders = false}).bytes > 2048);
  const MemoryPlan plan = plan_memory(graph);
  CHECK(plan.order[0]->is<Add>());
  CHECK(to_string(plan) == "1056 bytes; the lower bound is 1056 for this order, and 1040 for any");
}

TEST_CASE("A dynamic size is planned at its upper bound, and refused without one") {
  const std::string graph = " graph(%x: float32[n]) { %y = Neg(self=%x) return %y }";
  CHECK(plan_memory(parse_graph<AllOps>("symbol n = 2 in 1..100" + graph)).bytes == 400);
  CHECK_THROWS_WITH(plan_memory(parse_graph<AllOps>("symbol n = 2" + graph)), says("has no bound"));
}

}  // namespace
}  // namespace lowering

#include <passes/legalize/materialize_sizes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("MaterializeSizes gives a graph that is right at other sizes than the example's") {
  const Size n = Size::symbol("n", 6, {4, 64}), m = Size::symbol("m", 3, {2, 64});
  Example g;
  const Value x = g.input({n, m});
  g.outputs({reshape(g, x, {m, n}), slice(g, x, 0, 1, floor_div(n, 2)), expand(g, g.input({1}), {n * m + 1})});
  g.outputs({arange(g, min(n, m)), number(g, n * 2 - m, DType::Float32)});
  const testing::Outcome outcome = g.run(MaterializeSizes{});
  const Tensors other{Random(0).tensor(DType::Float32, {5, 9}), Tensor(DType::Float32, {1}, {7})};
  CHECK(interpret(outcome.graph(), other) == interpret(g.graph(), other));
  g.is_refused_by(RequireFixedSizes{}, "--dim x0:0=6");
}

TEST_CASE("Sizes that a constant can say need no computing") {
  const Size n = Size::symbol("n", 6, {4, 64});
  Example dynamic, plain;
  dynamic.output(flatten(dynamic, slice(dynamic, dynamic.input({n, 2}), 0, 1, n - 2)));
  dynamic.run(MaterializeSizes{}).changes_nothing();
  plain.output(plain.input({2}));
  plain.run(RequireFixedSizes{}).changes_nothing();
}

TEST_CASE("A branch computes a size from its operand's, though no symbol is among those") {
  const Size n = Size::symbol("n", 4), m = Size::symbol("m", 4);
  for (const Size& length : {n + m, min(n, m)}) {
    const Subgraph branch = std::make_shared<Graph>();
    const AnyBuilder inner(*branch);
    inner.input("x", {length});
    inner.output(number(inner, length * 3 + 1, DType::Float32));
    Graph graph;
    const AnyBuilder b(graph);
    const Values inputs{b.input("x", {n}), b.input("y", {m})};
    const Value operand = slice(b, cat(b, inputs, 0), 0, 0, length), test = greater(b, select(b, operand, 0, 0), 0);
    b.output(b.make<Cond>({test, branch, std::make_shared<Graph>(clone(*branch)), {operand}}));
    const Example g(std::move(graph), {Tensor(DType::Float32, {5}), Tensor(DType::Float32, {2})}, {});
    CHECK(g.evaluate(g.lower({target_called("tflite")}).graph())[0].real(0) == (length == n + m ? 22 : 7));
  }
}

}  // namespace
}  // namespace lowering

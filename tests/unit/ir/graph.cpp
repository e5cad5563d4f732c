// Building, printing and verifying graphs.
#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A graph refuses computed constants past the limit, but for tiny ones") {
  Graph graph;
  const AnyBuilder b(graph);
  graph.count_computed(limits::computed_bytes - 100);
  CHECK_THROWS_WITH(b.constant(Tensor(DType::Float32, {26})), says("past the limit"));
  CHECK(b.constant(Tensor(DType::Float32, {25})).size(0) == 25);
  CHECK(constant_number(b.scalar(3, DType::Float32)) == 3);
}

TEST_CASE("A graph prints as one line for each node") {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {Size::symbol("n", 2), 4});
  b.output(b.make_all<TopK>({clamp(b, mul(b, x, 0.5), {0, 6}), 2})[1], "best");
  CHECK(to_string(graph) == R"(graph(%x: float32[n, 4]) {
  %1: float32[] = Constant(data=float32[]{0.5})
  %2: float32[n, 4] = Mul(self=%x, other=%1)
  %3: float32[n, 4] = Clamp(self=%2, bounds=0..6)
  %4.0: float32[n, 2], %4.1: int32[n, 2] = TopK(self=%3, k=2)
  return best=%4.1
})");
  CHECK(to_string(clone(graph)) == to_string(graph));
}

TEST_CASE("The builder refuses a node that makes no sense, and names the op") {
  Example g, other;
  const Value x = g.input({2, 3});
  CHECK_THROWS_WITH(add(g, x, g.input({2})), says("Add: ") && says("do not broadcast"));
  CHECK_THROWS_WITH(add(g, x, g.input({3}, DType::Int32)), says("one dtype"));
  CHECK_THROWS_WITH(g.make<Add>({x, {}}), says("'other' is missing"));
  CHECK_THROWS_WITH(add(g, x, other.input({3})), says("not of this graph"));
  CHECK_THROWS_WITH(g.make<Permute>({x, {0}}), says("not a permutation"));
}

TEST_CASE("The verifier finds cycles, stale types and missing scales") {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {2, 3});
  const Value sine = b.make<Sin>({x});
  b.output(sine);
  CHECK_NOTHROW(verify(graph));
  SECTION("a cycle") {
    graph.replace(x, sine);
    CHECK_THROWS_WITH(verify(graph), says("Sin") && says("part of a cycle"));
  }
  SECTION("a stale type") {
    graph.replace(x, b.input("y", {4}));
    CHECK_THROWS_WITH(verify(graph), says("its type should be float32[4]"));
  }
  SECTION("too few scales") {
    b.output(b.make<Cos>({x}, share({DType::Int8, {1, 2}, {0, 0}, 1})));
    CHECK_THROWS_WITH(verify(graph), says("needs 3 scales"));
  }
}

}  // namespace
}  // namespace lowering

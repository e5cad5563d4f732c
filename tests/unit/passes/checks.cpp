#include <passes/all.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

Graph picking(const std::string& index) {
  return parse_graph<AllOps>(R"(graph(%x: float32[3, 2], %i: int32[2]) {
    )" + index + R"(
    %checked = CheckIndex(index=%index, length=3)
    %y = Gather(self=%x, dim=0, index=%checked)
    return y=%y
  })");
}

Reals picked(const Graph& graph, const Ints& indices) {
  return interpret(graph, {Tensor(DType::Float32, {3, 2}, Reals{1, 2, 3, 4, 5, 6}),
                           Tensor::of_integers(indices, DType::Int32)})[0]
      .reals();
}

TEST_CASE("A check of indices becomes a FailIf, which copies and texts keep") {
  Graph graph = picking("%index = Neg(self=%i)");
  run(LowerIndexChecks{}, graph);
  const Graph copy = parse_graph<AllOps>(to_text(clone(graph)));
  CHECK(copy.checks().length() == 1);
  CHECK(picked(copy, {-2, 0}) == Reals{5, 6, 1, 2});
  CHECK_THROWS_WITH(picked(copy, {-3, 0}), "an index is out of range");
  CHECK_THROWS_WITH(picked(copy, {0, 1}), "an index is out of range");
}

TEST_CASE("A check is left out if a range proves it or a kernel makes it") {
  Graph clamped = picking("%index = Clamp(self=%i, bounds=0..2)"),
        beyond = picking("%index = Clamp(self=%i, bounds=0..3)");
  Graph gathered = clone(beyond);
  run(LowerIndexChecks{}, clamped);
  run(LowerIndexChecks{}, beyond);
  run(LowerIndexChecks{{.of_gathers = true}}, gathered);
  CHECK(clamped.checks().empty());
  CHECK(beyond.checks().length() == 1);
  CHECK(gathered.checks().empty());
  CHECK(picked(clamped, {-9, 9}) == Reals{1, 2, 5, 6});
}

struct OnlyGathers {
  using accepts = Set<Gather, Neg>;
};

TEST_CASE("A pipeline that knows no checks is given none") {
  Graph graph = picking("%index = Neg(self=%i) %fault = Less(self=%i, other=%index) %check = FailIf(fault=%fault)");
  lower<Set<Gather, Neg>, OnlyGathers>(RemoveDeadCode{})(graph);
  CHECK(graph.checks().empty());
  CHECK(picked(graph, {-1, 0}) == Reals{3, 4, 1, 2});
}

}  // namespace
}  // namespace lowering

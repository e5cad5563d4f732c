#include <passes/decompose/decompose_scatter.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a write of positions that follow a start is one update") {
  Example g(exactly);
  const Value positions = add(g, g.input_of({1}, {5}, DType::Int32), g.integers(iota(20)));
  g.output(g.make<Scatter>({g.input({1, 2, 32, 4}), 2, cast(g, positions, DType::Int64), g.input({1, 2, 20, 4})}));
  g.run(LowerScatterToUpdateSlice{}).has<UpdateSlice>(1);
}

TEST_CASE("a few positions from outside get an update each, and the last write wins") {
  Example g(exactly);
  const Value positions = g.input_of({3}, {9, 2, 9}, DType::Int64);
  g.output(g.make<Scatter>({g.input({1, 2, 32, 4}), 2, positions, g.input({1, 2, 3, 4})}));
  g.run(LowerScatterToUpdateSlice{}).has<UpdateSlice>(3);
}

TEST_CASE("DecomposeScatter takes repeated indices, known or not, with every reduction") {
  for (const char* reduce : {"", "sum", "prod", "amax", "amin"}) {
    Example g;
    const Value x = g.input({2, 4, 3}), source = g.input({2, 3, 3});
    g.output(g.make<Scatter>({x, 1, g.input_of({3}, {2, 0, 2}, DType::Int64), source, reduce}));
    g.output(g.make<Scatter>({x, 1, g.integers({3, 3, 1}), source, reduce}));
    g.run(LowerScatterToUpdateSlice{}).changes_nothing();
    g.run(DecomposeScatter{}).lacks<Scatter>();
  }
}

TEST_CASE("LowerScatterToUpdateSlice takes writes to neighbouring slices") {
  Example g;
  const Value cache = g.input({2, 5, 3});
  g.output(g.make<Scatter>({cache, 1, g.input_of({1}, {3}, DType::Int64), g.input({2, 1, 3})}));
  g.output(g.make<Scatter>({cache, 1, g.integers({2, 3}), g.input({2, 2, 3})}));
  g.run(LowerScatterToUpdateSlice{}).has<UpdateSlice>(2);
}

TEST_CASE("writes to known places are summed by a gather") {
  Example g;
  g.output(g.make<Scatter>({g.input({2, 4}), 1, g.integers({3, 0, 3, 1, 3}), g.input({2, 5}), "sum"}));
  g.run(DecomposeScatter{}).lacks<Equal>().has<Gather>(1);
}

}  // namespace
}  // namespace lowering

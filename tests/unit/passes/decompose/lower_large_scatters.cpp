#include <passes/decompose/lower_large_scatters.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

/// Some targets get many writes, and the last ones none.
Value crowded_indices(Example& g, Int writes, Int targets) {
  Reals indices;
  for (Int i = 0; i < writes; ++i) indices.push_back(static_cast<double>(i * i % (targets - 3)));
  return g.input_of({writes}, indices, DType::Int64);
}

TEST_CASE("A large scatter keeps its values without comparing each write with each target") {
  const char* reduce = GENERATE("", "sum", "prod", "amax", "amin");
  const Int writes = 2101, targets = 2000;
  Example g({.tolerance = 1e-4});
  const Value source = g.make<Tanh>({g.input({2, writes, 1})});
  g.output(g.make<Scatter>({g.input({2, targets, 1}), 1, crowded_indices(g, writes, targets), source, reduce}));
  CAPTURE(reduce);
  g.run(LowerScatterToSegmentSum{}).lacks<Scatter>();
  g.run(LowerScatterToSearch{}).lacks<Scatter, SegmentSum>();
}

TEST_CASE("Writes that are known to be distinct are not sorted, and small scatters are left") {
  Example g(exactly);
  g.output(g.make<Scatter>({g.input({9}), 0, crowded_indices(g, 9, 9), g.input({9})}));
  g.run(LowerScatterToSegmentSum{}).changes_nothing();
  const Value index = g.make_all<TopK>({g.input({500}), 100})[1];
  g.output(
      g.make<Scatter>({.self = g.input({500}), .dim = 0, .index = index, .source = g.input({100}), .distinct = true}));
  g.run(LowerScatterToSegmentSum{}).has<TopK>(1).has<SegmentSum>(2);
}

}  // namespace
}  // namespace lowering

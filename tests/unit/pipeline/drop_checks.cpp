#include <lowering/pipeline/drop_checks.hpp>
#include <passes/cleanup/remove_dead_code.hpp>

#include "../helpers/checked_indices.hpp"

namespace lowering {
namespace {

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

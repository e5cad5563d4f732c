#include <passes/legalize/write_checks.hpp>

#include "../../helpers/checked_indices.hpp"

namespace lowering {
namespace {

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
  const auto clamped_to = [](const std::string& highest) {
    return picking("%low = Constant(data=int32[]{0}) %high = Constant(data=int32[]{" + highest + "}) " +
                   "%raised = Maximum(self=%i, other=%low) %index = Minimum(self=%raised, other=%high)");
  };
  Graph clamped = clamped_to("2"), beyond = clamped_to("3");
  Graph gathered = clone(beyond);
  run(LowerIndexChecks{}, clamped);
  run(LowerIndexChecks{}, beyond);
  run(LowerIndexChecks{{.of_gathers = true}}, gathered);
  CHECK(clamped.checks().empty());
  CHECK(beyond.checks().length() == 1);
  CHECK(gathered.checks().empty());
  CHECK(picked(clamped, {-9, 9}) == Reals{1, 2, 5, 6});
}

}  // namespace
}  // namespace lowering

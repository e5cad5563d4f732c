// Tasks on several threads.
#include <lowering/support/parallel.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Parallel tasks run once each, and the lowest failure is the one reported") {
  Ints runs = Ints::of_length(100);
  detail::in_parallel(runs.length(), 3, [&](Int task, Int /*worker*/) { ++runs[task]; });
  CHECK(detail::all_are(runs, 1));
  const auto fail_late = [](Int task, Int /*worker*/) { require(task < 40, {"task ", task, " failed"}); };
  CHECK_THROWS_WITH(detail::in_parallel(100, 3, fail_late), says("task 40 failed"));
}

}  // namespace
}  // namespace lowering

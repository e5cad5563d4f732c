// The guards of an export.
#include <lowering/pt2/import/guard_expression.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A guard holds, fails, or depends on a size that is not known") {
  const auto holds = [](std::string_view guard, double size) {
    return detail::GuardExpression::holds(guard, [&](const detail::GuardedSize&) { return size; });
  };
  const std::string_view guard = "(L['x'].size()[0] // 2) % 3 == 1 and not max(L['x'].size()[0], 4) > 9";
  CHECK(holds(guard, 9) == true);
  CHECK(holds(guard, 6) == false);
  CHECK(holds(guard, 14) == false);
  CHECK_FALSE(holds(guard, detail::GuardExpression::unknown).has_value());
}

}  // namespace
}  // namespace lowering

// The guards of an export.
#include <lowering/pt2/import/guard_expression.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

std::optional<Size> truth_of(std::string_view guard, const Size& size) {
  return detail::GuardExpression::truth_of(guard, [&](const detail::GuardedSize&) { return size; });
}

TEST_CASE("A guard on a dynamic size is a size that says where it holds") {
  const std::string_view guard = "(L['x'].size()[0] // 2) % 3 == 1 and not max(L['x'].size()[0], 4) > 9";
  const Size dynamic = truth_of(guard, Size::symbol("n", 9)).value_or(-1);
  for (const Int size : iota(1, 16)) {
    const Int holds = size == 2 || size == 3 || size == 8 || size == 9 ? 1 : 0;
    CHECK(truth_of(guard, size) == holds);
    CHECK(dynamic.evaluate({{"n", size}}) == holds);
  }
}

TEST_CASE("A guard that ranges settle is a number, and one that sizes cannot say is none") {
  const Size n = Size::symbol("n", 9);
  CHECK(truth_of("768*L['x'].size()[0] <= 9223372036854775807", n) == 1);
  CHECK(truth_of("-L['x'].size()[0] >= 0", n) == 0);
  CHECK(truth_of("math.sqrt(L['x'].size()[0]) > 2.5", 7) == 1);
  CHECK_FALSE(truth_of("math.sqrt(L['x'].size()[0]) > 2.5", n).has_value());
}

}  // namespace
}  // namespace lowering

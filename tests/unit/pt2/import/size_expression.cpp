// Sizes and guards, as PyTorch prints them.
#include <lowering/pt2/import/size_expression.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

Size parsed_size(const std::string& text) {
  return detail::SizeExpression::size_of(text, [](const std::string& name) { return Size::symbol(name, 7); });
}

TEST_CASE("The size parser reads SymPy's text") {
  const std::string s0 = "Symbol('s0', positive=True, integer=True)";
  const Size size = Size::symbol("s0", 7);
  CHECK(parsed_size("Add(" + s0 + ", Integer(-2))") == size - 2);
  CHECK(parsed_size("Mul(Integer(3), Pow(" + s0 + ", Integer(2)), " + s0 + ")") == size * size * size * 3);
  CHECK(parsed_size("FloorDiv(" + s0 + ", Integer(2))").evaluate({{"s0", 9}}) == 4);
  CHECK(parsed_size("Mod(" + s0 + ", Integer(4))").evaluate({{"s0", 11}}) == 3);
  CHECK(parsed_size("Max(Integer(1), " + s0 + ")") == size);
}

TEST_CASE("The size parser refuses everything else") {
  for (const char* text :
       {"", "Add(Integer(1)", "Add(Integer(1))", "Integer(1) x", "Integer(1.5)", "Symbol(s0)",
        "Sin(Integer(1), Integer(1))", "Pow(Integer(2), Integer(-1))", "Integer(99999999999999999999)"}) {
    CAPTURE(text);
    CHECK_THROWS_WITH(parsed_size(text), says("cannot read "));
  }
  std::string deep;
  for (Int i = 0; i <= limits::nesting; ++i) deep += "Integer(";
  CHECK_THROWS_WITH(parsed_size(deep), says("nested past the limit"));
}

std::optional<Size> truth_of(std::string_view guard, const Size& size) {
  return detail::SizeExpression::truth_of(guard, [&](const detail::GuardedSize&) { return size; });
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

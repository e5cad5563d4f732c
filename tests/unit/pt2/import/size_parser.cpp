// SymPy's text of a size.
#include <lowering/pt2/import/size_parser.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

Size parsed_size(const std::string& text) {
  return detail::SizeParser::parse(text, [](const std::string& name) { return Size::symbol(name, 7); });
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
    CHECK_THROWS_WITH(parsed_size(text), says("cannot read the size"));
  }
  std::string deep;
  for (Int i = 0; i <= limits::nesting; ++i) deep += "Integer(";
  CHECK_THROWS_WITH(parsed_size(deep), says("nested past the limit"));
}

}  // namespace
}  // namespace lowering

// JSON whose every access is checked.
#include <lowering/pt2/archive/json.hpp>

#include "zips.hpp"

namespace lowering {
namespace {

TEST_CASE("JSON gives numbers exactly, Python's infinities, and the member of a union") {
  const detail::JsonDocument document(
      *storage_of(
          R"({"big": 9007199254740993, "low": -Infinity, "high": "Infinity", "tenth": 0.1, "arg": {"as_int": 3}, "none": null})"),
      "model");
  const detail::Json root = document.root();
  CHECK(root["big"].integer() == 9007199254740993);
  CHECK(root["low"].real() == -infinity);
  CHECK(root["high"].real() == infinity);
  CHECK(root["tenth"].real() == 0.1);
  CHECK(root["arg"].choice().name() == "as_int");
  CHECK_FALSE(root.find("none"));
}

TEST_CASE("JSON names what is missing, of another kind, or malformed") {
  const detail::JsonDocument document(*storage_of(R"({"nodes": [1.5]})"), "model");
  CHECK_THROWS_WITH(document.root()["graph"], says("'model' has no 'graph'"));
  CHECK_THROWS_WITH(document.root()["nodes"].string(), says("'nodes' should be a string"));
  CHECK_THROWS_WITH(document.root()["nodes"].items()[0].integer(), says("an integer"));
  CHECK_THROWS_WITH(detail::JsonDocument(*storage_of("[1,]"), "model"), says("not valid JSON at byte 3"));
  CHECK_THROWS_WITH(detail::JsonDocument(*storage_of(std::string(5000, '[')), "model"), says("nested past the limit"));
}

TEST_CASE("JSON keeps values apart, whatever they hold and however alike they are") {
  const detail::JsonDocument document(
      *storage_of(R"({"a": [{"b": [[], {}]}, -1, 4294967296, 18446744073709551615, "", "xay", "zay", "xay", true],
                      "two": {"p": {"q": 1}, "r": 2}, "none": {}, "": "a\u0000b"})"),
      "model");
  const List<detail::Json> items = document.root()["a"].items();
  REQUIRE(items.length() == 9);
  CHECK(items[0]["b"].items()[1].members().empty());
  CHECK(items[1].name() == "a");
  CHECK(Ints{items[1].integer(), items[2].integer(), items[8].integer()} == Ints{-1, Int{1} << 32, 1});
  CHECK((!items[3].is_integer() && items[3].real() == 0x1p64));
  CHECK(detail::text({items[4].string(), items[5].string(), items[6].string(), items[7].string()}) == "xayzayxay");
  CHECK(document.root()[""].string() == std::string_view("a\0b", 3));
  CHECK_FALSE(document.root().find("q"));
  for (const char* key : {"two", "none"}) CHECK_THROWS_WITH(document.root()[key].choice(), says("one member"));
}

}  // namespace
}  // namespace lowering

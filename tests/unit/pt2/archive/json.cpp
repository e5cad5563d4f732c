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

}  // namespace
}  // namespace lowering

// Dictionary and HashIndex, against std::map.
#include <map>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A Dictionary holds what a map would, in the order of arrival") {
  Random random(0);
  detail::Dictionary<std::string, Int> table;
  std::map<std::string, Int> model;
  List<std::string> arrivals;
  for (Int step = 0; step < 3000; ++step) {
    const std::string key = std::to_string(random.between(0, 999));
    const bool is_new = !model.contains(key);
    REQUIRE(table.contains(key) != is_new);
    if (is_new) arrivals.push_back(key);
    if (step % 2 == 0) {
      REQUIRE(table.insert(key, step) == model.emplace(key, step).second);
    } else {
      REQUIRE((table[key] += step) == (model[key] += step));
    }
  }
  const auto copy = table;
  List<std::string> keys;
  for (const auto& [key, item] : copy) {
    keys.push_back(key);
    REQUIRE(*copy.find(key) == model.at(key));
  }
  CHECK(keys == arrivals);
}

TEST_CASE("A HashIndex tells apart items whose hashes are equal") {
  detail::HashIndex index;
  for (Int position = 0; position < 100; ++position) index.add(7, position);
  for (Int wanted = 0; wanted < 100; ++wanted)
    REQUIRE(index.find(7, [&](Int each) { return each == wanted; }) == wanted);
  CHECK(index.find(7, [](Int /*position*/) { return false; }) == detail::HashIndex::absent);
  CHECK(index.find(8, [](Int /*position*/) { return true; }) == detail::HashIndex::absent);
}

}  // namespace
}  // namespace lowering

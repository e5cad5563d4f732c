// List, against std::vector.
#include <vector>

#include "../support.hpp"

namespace lowering {
namespace {

/// Takes random steps on a List and on a std::vector. `item` makes the item for a number.
template <class Item>
void check_against_vector(Item (*item)(Int)) {
  Random random(0);
  List<Item> list;
  std::vector<Item> model;
  for (Int step = 0; step < 2000; ++step) {
    const Int kind = list.empty() ? 0 : random.between(0, 6);
    const Int place = list.empty() ? 0 : random.between(0, list.length() - 1);
    if (kind == 0) {
      list.push_back(item(step));
      model.push_back(item(step));
    } else if (kind == 1) {
      list.push_back(list[place]);
      model.push_back(*(model.begin() + place));
    } else if (kind == 2 && list.length() < 20) {
      list.append(list);
      const std::vector<Item> again = model;
      model.insert(model.end(), again.begin(), again.end());
    } else if (kind == 3) {
      list = list.dropping(place);
      model.erase(model.begin() + place);
    } else if (kind == 4) {
      const Item unwanted = list[place];
      list.erase_if([&](const Item& each) { return each == unwanted; });
      std::erase(model, unwanted);
    } else {
      List<Item> moved = std::move(list);
      list = moved.reversed();
      std::reverse(model.begin(), model.end());
    }
    REQUIRE(std::equal(list.begin(), list.end(), model.begin(), model.end()));
  }
}

TEST_CASE("A List holds what a vector would, inline or not") {
  check_against_vector<Int>([](Int number) { return number; });
  check_against_vector<Size>([](Int number) { return Size::symbol("n", 2) + number; });
  check_against_vector<std::string>([](Int number) { return std::string(20, 'x') + std::to_string(number); });
  CHECK(Ints{1, 2} < Ints{1, 2, 0});
  CHECK(Ints{1, 2, 9} < Ints{1, 3});
  CHECK_FALSE(Ints{1, 2} < Ints{1, 2});
}

TEST_CASE("A List refuses every index that is out of range") {
  Ints none;
  const Ints two{1, 2};
  CHECK_THROWS_AS(two[2], Error);
  CHECK_THROWS_AS(two.with(-1, 0), Error);
  CHECK_THROWS_AS(two.first(3), Error);
  CHECK_THROWS_AS(two.last(3), Error);
  CHECK_THROWS_AS(two.picked({0, 2}), Error);
  CHECK_THROWS_AS(none.back(), Error);
  CHECK_THROWS_AS(none.pop_back(), Error);
  CHECK_THROWS_AS(Ints::filled(-1, 0), Error);
  CHECK(two.from(2) == none);
}

}  // namespace
}  // namespace lowering

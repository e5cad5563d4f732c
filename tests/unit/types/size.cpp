// Symbolic sizes.
#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Equal sizes compare equal, however they were spelled") {
  const Size n = Size::symbol("n", 6), m = Size::symbol("m", 6);
  CHECK((n + 1) * (n - 1) == n * n - 1);
  CHECK(floor_div(n * m * 4, m * 2) == n * 2);
  CHECK(floor_div(n * 4 + 3, 2) == n * 2 + 1);
  CHECK((n + m - n - m).is_fixed());
  CHECK(n != m);
  CHECK(to_string(m * 2 + n * m - 3) == "2*m+m*n-3");
}

TEST_CASE("Sizes use the ranges of their symbols") {
  const Size n = Size::symbol("n", 6, {2, 10});
  CHECK(min(n, 10) == n);
  CHECK(max(n, 10) == 10);
  CHECK(never_above(2, n));
  CHECK_FALSE(never_above(3, n));
  CHECK((n * -2 + 1).range() == Range{-19, -3});
}

TEST_CASE("Sizes refuse what they cannot say") {
  CHECK_THROWS_WITH(Size::symbol("n", 6).fixed(), says("n is dynamic") && says("--dim"));
  CHECK_THROWS_WITH(Size::symbol("n", 6).evaluate(Bindings{}), says("no input gives the size n"));
  CHECK_THROWS_WITH(Size(Int{1} << 40) * (Int{1} << 40), says("overflows"));
  CHECK_THROWS_WITH(floor_div(Size(1), Size(0)), says("division by zero"));
}

TEST_CASE("Random sizes evaluate as the same arithmetic on numbers does") {
  Random random(0);
  for (Int round = 0; round < 200; ++round) {
    Ints numbers{random.between(1, 9), random.between(1, 9), random.between(-5, 5)};
    Shape sizes{Size::symbol("n", 4, {1, 9}), Size::symbol("m", 4, {1, 9}), numbers[2]};
    for (Int step = 0; step < 5; ++step) {
      const Int i = random.between(0, step + 2), j = random.between(0, step + 2), divisor = random.between(1, 4);
      const Size a = sizes[i], b = sizes[j];
      const Int x = numbers[i], y = numbers[j], kind = random.between(0, 5);
      const auto quotient = static_cast<Int>(std::floor(static_cast<double>(x) / static_cast<double>(divisor)));
      sizes.push_back(Shape{a + b, a - b, a * sizes[j % 3], floor_div(a, divisor), min(a, b), max(a, b)}[kind]);
      numbers.push_back(Ints{x + y, x - y, x * numbers[j % 3], quotient, std::min(x, y), std::max(x, y)}[kind]);
      CAPTURE(round, to_string(sizes.back()));
      REQUIRE(sizes.back().evaluate({{"n", numbers[0]}, {"m", numbers[1]}}) == numbers.back());
      REQUIRE(sizes.back().range().low <= static_cast<double>(numbers.back()));
      REQUIRE(sizes.back().range().high >= static_cast<double>(numbers.back()));
    }
  }
}

TEST_CASE("Sizes that are equal in the example are not provably equal") {
  const Size n = Size::symbol("n", 4), m = Size::symbol("m", 4);
  CHECK((equal_in_example(n, m) && equal_in_example(n, 4)));
  CHECK_FALSE((provably_equal(n, m) || provably_equal(n, 4)));
  CHECK(provably_equal(n + m, m + n));
}

}  // namespace
}  // namespace lowering

#include <ops/formula.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

struct SpellHardSwish {
  using removes = Set<HardSwish>;
  using emits = Set<Add, Mul, Div, Clamp>;

  Value operator()(Match<HardSwish> swish, Builder<emits> b) const {
    const Formula x = swish->self;
    return b(x * clamp(x + 3, {0, 6}) / 6);
  }
};

TEST_CASE("A rule may be one formula") {
  Example g;
  g.output(g.make<HardSwish>({g.input_of({4}, {-4, -1, 1, 4})}));
  g.run(SpellHardSwish{}).lacks<HardSwish>();
}

TEST_CASE("A formula computes what it says, and makes a named part once") {
  Example g;
  const Formula x = g.input_of({3}, {-4, 1, 5});
  const auto shifted = x + 3;
  g.output(g(where(x > 0 && x <= 1, shifted * shifted, 1 - clamp(shifted, {0, 6}) / 2)));
  CHECK(g.evaluate()[0].reals() == Reals{1, 16, -2});
  CHECK(testing::count<Add>(g.graph()) == 1);
}

TEST_CASE("A formula makes its nodes from left to right, and its type lists their ops") {
  Example g;
  const Formula x = g.input({2});
  const auto product = applied<Sin>(x) * applied<Cos>(x);
  CHECK(std::is_same_v<decltype(product)::ops, Set<Mul, Sin, Cos>>);
  const Node& made = g(product).node();
  CHECK(made.operand(0).node().id() < made.operand(1).node().id());
}

}  // namespace
}  // namespace lowering

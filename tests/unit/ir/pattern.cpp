// Nested patterns, and the views of a graph.
#include <lowering/ir/views.hpp>
#include <ops/patterns.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

/// (a - b) * (a + b)  becomes  a * a - b * b.
struct MultiplyOutSquares {
  using matches = Set<Mul>;
  using emits = Set<Mul, Sub>;

  Rewrite operator()(Match<Mul> product, Builder<emits> b) const {
    static const pattern::Capture x, y;
    static const auto squares = (x - y) * (x + y);
    const auto found = match(product.result(), squares);
    if (!found) return decline();
    return sub(b, mul(b, found[x], found[x]), mul(b, found[y], found[y]));
  }
};

TEST_CASE("A pattern tries both orders of an op that commutes, and takes a choice back") {
  Example g;
  const Value x = g.input({4}), y = g.input({4}), z = g.input({4});
  g.outputs({mul(g, add(g, y, x), sub(g, x, y)), mul(g, sub(g, y, x), add(g, x, y))});
  g.run(MultiplyOutSquares{}).lacks<Add>();
  g.output(mul(g, sub(g, x, y), add(g, x, z)));
  g.run(MultiplyOutSquares{}).has<Add>(1);
}

TEST_CASE("A number in a pattern is a constant of that number, which broadcasts nothing") {
  Example g;
  const pattern::Capture x;
  const Value row = g.input({3});
  CHECK(match(mul(g, row, 0.1), 0.1 * x)[x] == row);
  CHECK(match(mul(g, row, g.constant_of({3}, {2, 2, 2})), x * 2));
  CHECK_FALSE(match(mul(g, row, 0.1000001), x * 0.1));
  CHECK_FALSE(match(mul(g, row, g.constant_of({3}, {2, 2, 3})), x * 2));
  CHECK_FALSE(match(mul(g, row, g.constant_of({2, 1}, {2, 2})), x * 2));
  CHECK_FALSE(match(sub(g, row, 1), 1 - x));
}

TEST_CASE("Alternatives, names and conditions narrow a match") {
  Example g;
  const pattern::Capture x, inner, unused;
  const Value input = g.input({3}), negated = g.make<Neg>({input}), result = g.make<Exp>({negated});
  const auto found = match(result, exp(either(named(unused, sqrt(x)), named(inner, unshared(neg(x))))));
  REQUIRE(found);
  CHECK(found.as<Neg>(inner)->self == input);
  CHECK_FALSE(found[unused]);

  const auto is_input = [&](const pattern::Found& parts) { return parts[x] == input; };
  CHECK(match(result, exp(either(x, neg(x))), is_input)[x] == input);
  CHECK_FALSE(match(result, exp(x.where([](Value value) { return value.rank() == 2; }))));
  g.output(negated);
  CHECK_FALSE(match(result, exp(unshared(neg(x)))));
}

TEST_CASE("A graph's nodes, operands and users are views that compose") {
  Example g;
  const Value x = g.input({2, 3}), square = mul(g, x, x);
  g.outputs({g.make<Softmax>({square, 0}), g.make<Softmax>({x, 1})});
  Ints axes;
  for (const Int axis : matches_in<Softmax>(g.graph()) | ranges::views::transform([](auto node) { return node->dim; }))
    axes.push_back(axis);
  CHECK(axes == Ints{0, 1});
  CHECK(ranges::distance(users_of(x)) == 3);
  CHECK(ranges::distance(users_of(square)) == 1);
  for (const Value operand : operands_of(square.node())) CHECK(operand == x);
}

}  // namespace
}  // namespace lowering

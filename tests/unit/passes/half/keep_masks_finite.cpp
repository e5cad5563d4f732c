#include <passes/half/keep_masks_finite.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

constexpr double lowest = std::numeric_limits<float>::lowest();

TEST_CASE("A row that a finite mask hides whole has equal shares in float16") {
  Example g;
  const Value scores = g.input({2, 3}), hidden = g.input_of({2, 3}, {1, 1, 1, 1, 0, 0});
  const Value filled = where(g, greater(g, hidden, 0), lowest, scores), added = add(g, scores, mul(g, hidden, lowest));
  g.output(g.make<Softmax>({GENERATE(true, false) ? filled : added, 1}));
  check_mended_for_half(g, KeepMasksFinite{});
}

TEST_CASE("So has one whose mask is an input") {
  Example g;
  const Value scores = g.make<Tanh>({g.input({2, 3})});
  g.output(g.make<Softmax>({add(g, scores, g.input_of({2, 3}, {lowest, lowest, lowest, lowest, 0, 0})), 1}));
  check_mended_for_half(g, KeepMasksFinite{});
}

TEST_CASE("A row of minus infinity stays NaN, and a test for that needs no NaN") {
  Example g;
  const Value hidden = g.input_of({2, 3}, {1, 1, 1, 1, 0, 0}, DType::Bool);
  const Value shares = g.make<Softmax>({where(g, hidden, -infinity, g.input({2, 3})), 1});
  g.outputs({shares, where(g, not_equal(g, shares, shares), 0, shares)});
  const testing::Outcome outcome = g.run(KeepMasksFinite{});
  outcome.lacks<NotEqual>();
  CHECK(bears_half(g, outcome.graph()));
}

TEST_CASE("Logits with no mask get no floor") {
  Example g;
  g.output(g.make<Softmax>({sub(g, g.input({2, 3}), g.input_of({1}, {1e5})), 1}));
  g.run(KeepMasksFinite{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

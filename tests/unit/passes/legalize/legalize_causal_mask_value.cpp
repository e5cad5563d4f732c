#include <passes/legalize/legalize_causal_mask_value.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

/// The lowest number in the constants that nodes of `Op` read.
template <class Op>
double lowest_read_by(const testing::Outcome& outcome) {
  double lowest = infinity;
  for (const Node* node : outcome.graph().order()) {
    for (const Value operand : node->is<Op>() ? node->operands() : Values{}) {
      for (const double value : is_constant(operand) ? constant_data(operand)->load().reals() : Reals{})
        lowest = std::min(lowest, value);
    }
  }
  return lowest;
}

TEST_CASE("LegalizeCausalMaskValue moderates a mask for its softmax, and for no other reader") {
  Example g;
  const Value scores = g.input({2, 2}), mask = g.constant_of({2, 2}, {0, -3e38, 0, 0});
  g.outputs({g.make<Softmax>({unsqueeze(g, add(g, scores, mask), 0), -1}), minimum(g, scores, mask)});
  CHECK(lowest_read_by<Add>(g.run(LegalizeCausalMaskValue{})) == -120);
  CHECK(lowest_read_by<Add>(g.run(LegalizeCausalMaskValue{-50})) == -50);
  CHECK(lowest_read_by<Minimum>(g.run(LegalizeCausalMaskValue{})) < -1e38);
}

TEST_CASE("LegalizeCausalMaskValue takes masked_fill, and runs in a pipeline only if asked") {
  Example g;
  const Value hidden = g.constant_of({2, 2}, {0, 1, 0, 0}, DType::Bool);
  g.output(g.make<Softmax>({where(g, hidden, -infinity, g.input({2, 2})), -1}));
  CHECK(lowest_read_by<Where>(g.lower_through<LegalizeCausalMaskValue>(float_targets(), {.mask_value = -100})) == -100);
  CHECK(lowest_read_by<Where>(g.lower_through<LegalizeCausalMaskValue>(float_targets())) == -infinity);
}

TEST_CASE("LegalizeCausalMaskValue spares what is no mask, or is seen before a softmax") {
  Example g;
  const Value scores = g.input({2});
  const Value seen = add(g, scores, g.constant_of({2}, {0, -infinity}));
  g.outputs({seen, g.make<Softmax>({seen, 0}), g.make<Tanh>({add(g, scores, g.constant_of({2}, {0, -infinity}))})});
  for (const Reals& bias : {Reals{1, -infinity}, Reals{0, -1e4}})
    g.output(g.make<Softmax>({add(g, scores, g.constant_of({2}, bias)), 0}));
  g.run(LegalizeCausalMaskValue{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

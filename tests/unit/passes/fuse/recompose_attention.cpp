#include <passes/decompose/decompose_attention.hpp>
#include <passes/fuse/recompose_attention.hpp>
#include <passes/fuse/spare_caches.hpp>

#include "../../helpers/attention_layers.hpp"

namespace lowering {
namespace {

Value rotated(Example& g, Value x, Int cut) {
  const Value turned = cat(g, {g.make<Neg>({slice(g, x, 2, cut, 8 - cut)}), slice(g, x, 2, 0, cut)}, 2);
  return add(g, mul(g, x, g.input({3, 8})), mul(g, turned, g.input({3, 8})));
}

TEST_CASE("spelled-out attention becomes one node, and is spelled out again without a repeat") {
  Example g;
  g.output(grouped_attention(g, GENERATE(1, 3)));
  g.run(sequence(FoldGroupedHeads{}, RecomposeAttention{})).has<Attention>(1).lacks<MatMul, Softmax>();
  g.run(sequence(FoldGroupedHeads{}, RecomposeAttention{}, DecomposeAttention{})).lacks<Attention, Expand>();
}

TEST_CASE("a softmax along another axis, or weights that are returned too, make no attention") {
  Example across;
  across.output(grouped_attention(across, 3, -2));
  across.run(RecomposeAttention{}).changes_nothing();

  Example shown;
  const Value result = grouped_attention(shown, 3);
  shown.outputs({result, result.node().operand(0)});
  shown.run(RecomposeAttention{}).changes_nothing();
}

TEST_CASE("a rotation by halves becomes one node, and loses its negation") {
  Example g;
  g.output(rotated(g, g.input({2, 3, 8}), 4));
  g.run(RecomposeRotaryEmbedding{}).has<RotaryEmbedding>(1).lacks<Cat>();
  g.lower(float_targets()).lacks<Neg>();
}

TEST_CASE("a rotation by unequal parts is no rotary embedding") {
  Example g;
  g.output(rotated(g, g.input({2, 3, 8}), 3));
  g.run(RecomposeRotaryEmbedding{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

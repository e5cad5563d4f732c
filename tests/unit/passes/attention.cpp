#include <passes/decompose/decompose_attention.hpp>
#include <passes/decompose/decompose_scatter.hpp>
#include <passes/fuse/recompose_attention.hpp>
#include <passes/fuse/spare_caches.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

/// Each of 2 heads, `group` times in turn.
Value repeated_heads(Example& g, Value cache, Int group) {
  const Value spread = g.make<Expand>({unsqueeze(g, cache, 2), cache.shape().inserting(2, group)});
  return reshape(g, spread, cache.shape().with(1, cache.size(1) * group));
}

/// Six query heads of `tokens` rows on a cache of two heads and 16 positions.
Value grouped_attention(Example& g, Int tokens, Int softmax_axis = -1) {
  const Value query = g.input({1, 6, tokens, 4}), keys = g.input({1, 2, 16, 4}), values = g.input({1, 2, 16, 5});
  const Value scores = mul(g, g.make<MatMul>({query, transpose(g, repeated_heads(g, keys, 3))}), 0.5);
  const Value weights = g.make<Softmax>({add(g, scores, g.input({1, 1, tokens, 16})), softmax_axis});
  return g.make<MatMul>({weights, repeated_heads(g, values, 3)});
}

Value rotated(Example& g, Value x, Int cut) {
  const Value turned = cat(g, {g.make<Neg>({slice(g, x, 2, cut, 8 - cut)}), slice(g, x, 2, 0, cut)}, 2);
  return add(g, mul(g, x, g.input({3, 8})), mul(g, turned, g.input({3, 8})));
}

TEST_CASE("grouped heads are folded into the query, on every target") {
  Example g;
  g.output(grouped_attention(g, GENERATE(1, 3)));
  g.run(FoldGroupedHeads{}).lacks<Expand>().has<MatMul>(2);
  g.lower(float_targets()).lacks<Expand>();
}

TEST_CASE("heads that are tiled, and not repeated in turn, are not folded") {
  Example g;
  const Value spread = g.make<Expand>({g.input({1, 1, 2, 16, 4}), {1, 3, 2, 16, 4}});
  g.output(g.make<MatMul>({g.input({1, 6, 1, 16}), reshape(g, spread, {1, 6, 16, 4})}));
  g.run(FoldGroupedHeads{}).changes_nothing();
}

TEST_CASE("TransposeSmallerOperand moves the query and not the cache, unless that is no less") {
  for (const Int tokens : {1, 64}) {
    Example g;
    g.output(g.make<MatMul>({g.input({2, tokens, 8}), transpose(g, g.input({2, 64, 8}))}));
    const testing::Outcome outcome = g.run(TransposeSmallerOperand{});
    tokens == 1 ? outcome.has<Permute>(2) : outcome.changes_nothing();
  }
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

TEST_CASE("Attention weighs the values by the softmax of the scaled and masked scores") {
  Example g;
  const Value query = g.input_of({1, 2, 1, 1}, {0, 2 * std::log(3.0)}), keys = g.input_of({1, 1, 3, 1}, {0, 1, 9});
  const Value values = g.input_of({1, 1, 3, 1}, {4, 8, 100}), mask = g.input_of({3}, {0, 0, -infinity});
  g.output(g.make<Attention>({query, keys, values, mask, 0.5}));
  CHECK(!difference(g.evaluate(), {Tensor(DType::Float32, {1, 2, 1, 1}, {6, 7})}, 1e-6));
  g.lower(float_targets());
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

TEST_CASE("a write of positions that follow a start is one update") {
  Example g(exactly);
  const Value positions = add(g, g.input_of({1}, {5}, DType::Int32), g.integers(iota(20)));
  g.output(g.make<Scatter>({g.input({1, 2, 32, 4}), 2, cast(g, positions, DType::Int64), g.input({1, 2, 20, 4})}));
  g.run(LowerScatterToUpdateSlice{}).has<UpdateSlice>(1);
}

TEST_CASE("a few positions from outside get an update each, and the last write wins") {
  Example g(exactly);
  const Value positions = g.input_of({3}, {9, 2, 9}, DType::Int64);
  g.output(g.make<Scatter>({g.input({1, 2, 32, 4}), 2, positions, g.input({1, 2, 3, 4})}));
  g.run(LowerScatterToUpdateSlice{}).has<UpdateSlice>(3);
}

}  // namespace
}  // namespace lowering

// Attention as models spell it.
#pragma once

#include "../support.hpp"

namespace lowering {

/// Each of 2 heads, `group` times in turn.
inline Value repeated_heads(Example& g, Value cache, Int group) {
  const Value spread = g.make<Expand>({unsqueeze(g, cache, 2), cache.shape().inserting(2, group)});
  return reshape(g, spread, cache.shape().with(1, cache.size(1) * group));
}

/// Six query heads of `tokens` rows on a cache of two heads and 16 positions.
inline Value grouped_attention(Example& g, Int tokens, Int softmax_axis = -1) {
  const Value query = g.input({1, 6, tokens, 4}), keys = g.input({1, 2, 16, 4}), values = g.input({1, 2, 16, 5});
  const Value scores = mul(g, g.make<MatMul>({query, transpose(g, repeated_heads(g, keys, 3))}), 0.5);
  const Value weights = g.make<Softmax>({add(g, scores, g.input({1, 1, tokens, 16})), softmax_axis});
  return g.make<MatMul>({weights, repeated_heads(g, values, 3)});
}

}  // namespace lowering

// Attention and rotary embedding, in the forms that are fastest where a target has neither.
#pragma once

#include "../../ops/attention.hpp"
#include "../common.hpp"

namespace lowering {

/// Heads that share a cache head are more rows of one product, so the cache is never repeated.
struct DecomposeAttention {
  using removes = Set<Attention>;
  using emits = Set<MatMul, Softmax, Reshape, Permute, Add, Mul>;

  Value operator()(Match<Attention> attention, Builder<emits> b) const {
    const Value query = attention->query, key = attention->key;
    const Size rows = query.size(2) * (query.size(1).fixed() / key.size(1).fixed());
    const auto folded = [&](Value x) { return reshape(b, x, {key.size(0), key.size(1), rows, x.size(3)}); };
    Value scores = b.make<MatMul>({folded(scale(b, query, attention->scale)), transpose(b, key)});
    if (attention->mask) scores = add(b, reshape(b, scores, Attention::scores_shape(*attention)), *attention->mask);
    const Value weights = folded(b.make<Softmax>({scores, -1}));
    return reshape(b, b.make<MatMul>({weights, attention->value}), attention.result().shape());
  }
};

/// The sign goes into the table of sines, which all heads and layers share.
struct DecomposeRotaryEmbedding {
  using removes = Set<RotaryEmbedding>;
  using emits = Set<Slice, Cat, Add, Mul>;

  Value operator()(Match<RotaryEmbedding> rotation, Builder<emits> b) const {
    const Value x = rotation->self;
    const Int last = x.rank() - 1, half = x.size(last).fixed() / 2;
    const Value signs = b.constant(Tensor(x.dtype(), {2 * half}, Reals::filled(half, -1) + Reals::filled(half, 1)));
    const Value swapped = cat(b, {slice(b, x, last, half, half), slice(b, x, last, 0, half)}, last);
    return add(b, mul(b, x, rotation->cos), mul(b, swapped, mul(b, rotation->sin, signs)));
  }
};

}  // namespace lowering

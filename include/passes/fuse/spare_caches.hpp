// Products with a KV cache, which is far larger than the query. Each rule moves work from the cache to the query, so
// that the cache is read once, as it lies.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline Int elements_in_example(Value x) { return element_count(x.shape()).in_example(); }

}  // namespace detail

/// Query heads that share a key or value head become more rows of one product:
///
///   [heads * group, tokens, size] @ repeat(y)  becomes  [heads, group * tokens, size] @ y
struct FoldGroupedHeads {
  using matches = Set<MatMul>;
  using emits = Set<MatMul, Reshape, Permute, Mul>;
  using prefers = Ran<ReplaceDTypes>;

  Rewrite operator()(Match<MatMul> product, Builder<emits> b) const {
    if (product->transpose_self || product->transpose_other) return decline();
    if (const Value moved = with_scale_on_the_left(*product, b)) return moved;
    const Value untransposed = detail::before_transpose(product->other);
    const Value repeated = untransposed ? untransposed : product->other;
    const ExpandArgs* copies = repetition_of(repeated);
    if (copies == nullptr || batch_of(product->self) != batch_of(repeated)) return decline();

    const Shape& spread = copies->size;
    const Shape heads = spread.first(spread.length() - 3);
    const Size rows = spread[spread.length() - 3] * product->self.size(-2);
    const Value left = reshape(b, product->self, heads + Shape{rows, product->self.size(-1)});
    const Value right = reshape(b, copies->self, heads + spread.last(2));
    return reshape(b, b.make<MatMul>({left, untransposed ? transpose(b, right) : right}), product.result().shape());
  }

 private:
  static Shape batch_of(Value x) { return x.shape().first(x.rank() - 2); }

  /// The Expand that repeats each matrix of `x` in turn, if that is how it was made.
  static const ExpandArgs* repetition_of(Value x) {
    const Value spread = made_by<Reshape>(x) ? x.node().operand(0) : x;
    const auto copies = made_by<Expand>(spread);
    if (!copies || spread.rank() < 3 || spread.shape().last(2) != x.shape().last(2)) return nullptr;
    const bool only_repeats = (*copies)->self.shape() == spread.shape().with(spread.rank() - 3, 1);
    return only_repeats && spread.size(-3) != 1 ? &spread.node().args<ExpandArgs>() : nullptr;
  }

  /// Core ATen scales the keys too. Null unless the factor cannot overflow, and there is less to scale on the left.
  static Value with_scale_on_the_left(const MatMulArgs& product, Builder<emits> b) {
    const auto scaled = made_only_for<Mul>(product.other);
    if (!scaled || product.self.dtype() != DType::Float32) return {};
    const Value keys = (*scaled)->self;
    const double factor = constant_number((*scaled)->other).value_or(0);
    const bool is_mild = factor >= 0x1p-8 && factor <= 1;
    if (!is_mild || keys.shape() != product.other.shape()) return {};
    const Value untransposed = detail::before_transpose(keys);
    const bool is_repeated = repetition_of(untransposed ? untransposed : keys) != nullptr;
    if (!is_repeated && detail::elements_in_example(product.self) >= detail::elements_in_example(keys)) return {};
    return b.make<MatMul>({mul(b, product.self, factor), keys});
  }
};

/// For formats whose product takes no transposed operand:  q @ kᵀ  becomes  (k @ qᵀ)ᵀ,  where that moves far less.
struct TransposeSmallerOperand {
  using matches = Set<MatMul>;
  using emits = Set<MatMul, Permute>;
  using prefers = Ran<FoldGroupedHeads>;
  using clears = Ran<LowerFreePermuteToReshape>;
  using only_for = Set<IrregularMatMul>;

  Rewrite operator()(Match<MatMul> product, Builder<emits> b) const {
    const Value keys = detail::before_transpose(product->other);
    if (!keys || product->other.use_count() > 1 || product->transpose_self || product->transpose_other)
      return decline();
    const Int moved = detail::elements_in_example(product->self) + detail::elements_in_example(product.result());
    if (2 * moved >= detail::elements_in_example(keys)) return decline();
    return transpose(b, b.make<MatMul>({keys, transpose(b, product->self)}));
  }
};

}  // namespace lowering

// Brings matrix products into the shape that runtimes are fastest at.
#pragma once

#include "../common.hpp"

namespace lowering {

/// A product with a constant matrix is a linear layer. The reshapes that Core ATen puts round a product go.
struct SimplifyProducts {
  using matches = Set<MatMul, Linear>;
  using emits = Set<Linear, Reshape, Permute, SameOps>;
  using prefers = Ran<ReplaceDTypes, FoldConstants>;

  Rewrite operator()(Match<MatMul> product, Builder<emits> b) const {
    const Shape& shape = product.result().shape();
    if (const Value weight = constant_matrix(product->other, b); weight && !product->transpose_self) {
      return reshape(b, b.make<Linear>({product->self, product->transpose_other ? weight : transpose(b, weight)}),
                     shape);
    }
    const Value left = before_reshape(product->self, 2);
    const Value right = before_reshape(product->other, 2);
    const auto batch = [](Value x) { return x.shape().first(x.rank() - 2); };
    if (!left || !right || batch(left) != batch(right) || batch(product->self) != batch(product->other))
      return decline();
    return reshape(b, b.rebuild(product.node(), {left, right})[0], shape);
  }

  Rewrite operator()(Match<Linear> layer, Builder<emits> b) const {
    const Value input = before_reshape(layer->input, 1);
    if (!input || input.rank() < layer->input.rank() || layer->input.rank() > 2) return decline();
    const bool is_undone =
        layer.result().use_count() == 1 && !layer.node().users().empty() && layer.node().users()[0]->is<Reshape>();
    if (!is_undone) return decline();
    return reshape(b, b.rebuild(layer.node(), layer.node().operands().with(0, input))[0], layer.result().shape());
  }

 private:
  /// The one matrix that a constant operand holds, or null.
  static Value constant_matrix(Value x, Builder<emits> b) {
    if (!is_constant(x) || element_count(x.shape().first(x.rank() - 2)) != 1) return {};
    return reshape(b, x, x.shape().last(2));
  }

  /// The operand of a reshape that leaves the last `kept` axes alone, or null.
  static Value before_reshape(Value x, Int kept) {
    const auto view = made_by<Reshape>(x);
    if (!view || (*view)->self.rank() < kept || (*view)->self.rank() > 4) return {};
    return (*view)->self.shape().last(kept) == x.shape().last(kept) ? (*view)->self : Value();
  }
};

/// A product reads an operand transposed at no cost, in formats that have the flags.
struct AbsorbTransposes {
  using matches = Set<MatMul>;
  using emits = Set<MatMul>;
  using prefers = Ran<FoldGroupedHeads>;

  static constexpr bool suits(const TargetTable& target) {
    return target.accepts<MatMul>() && !target.shuns<IrregularMatMul>() && !target.shuns<TransposingMatMul>();
  }

  Rewrite operator()(Match<MatMul> product, Builder<emits> b) const {
    MatMulArgs args = *product;
    const bool left = absorb(args.self, args.transpose_self);
    const bool right = absorb(args.other, args.transpose_other);
    return left || right ? Rewrite(b.make<MatMul>(args)) : decline();
  }

 private:
  static bool absorb(Value& operand, bool& transposed) {
    const Value untransposed = detail::before_transpose(operand);
    if (!untransposed) return false;
    operand = untransposed;
    transposed = !transposed;
    return true;
  }
};

}  // namespace lowering

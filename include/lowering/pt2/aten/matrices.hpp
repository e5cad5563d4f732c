// Matrix products, and attention.
#pragma once

#include "activations.hpp"
#include "factories.hpp"

namespace lowering::detail::aten {

/// torch.matmul: a vector counts as a row on the left and as a column on the right.
inline Value matmul(AnyBuilder b, Value left, Value right) {
  const Value rows = raise_rank(b, left, 2);
  const Value columns = right.rank() == 1 ? unsqueeze(b, right, 1) : right;
  Value product;
  if (is_float(left.dtype())) {
    product = b.make<MatMul>({rows, columns});
  } else {  // no runtime multiplies integer matrices
    const Value row_terms = unsqueeze(b, rows, -1);
    const Value terms = mul(b, row_terms, unsqueeze(b, columns, -3));
    require_small_table(element_count(terms.shape()));
    product = reduce<Sum>(b, terms, {-2}, false);
  }
  if (left.rank() == 1) product = squeeze(b, product, -2);
  return right.rank() == 1 ? squeeze(b, product, -1) : product;
}

/// The operators differ in the name of the second operand.
struct ProductArgs {
  Value self;
  OptionalValue other, mat2, vec, vec2, tensor;
};

struct AddProductArgs {
  Value self;
  OptionalValue mat1, mat2, batch1, batch2, mat, vec, vec1, vec2;
  Scalar beta = 1, alpha = 1;
};

/// beta * self + alpha * product. With beta 0, self is not read, so its NaNs do not spread.
inline Value add_product(AnyBuilder b, Value self, Value product, const Scalar& beta, const Scalar& alpha) {
  const Value scaled = scale(b, product, alpha);
  return beta.is(0) ? scaled : add(b, scaled, scale(b, self, beta));
}

inline Value spell_add_product(const AddProductArgs& args, const Speller& b) {
  const Value product =
      matmul(b, first_given({args.mat1, args.batch1, args.mat}), first_given({args.mat2, args.batch2, args.vec}));
  return add_product(b, args.self, product, args.beta, args.alpha);
}

inline Value outer(AnyBuilder b, Value left, Value right) { return (unsqueeze(b, left, 1) * right)(b); }

inline Value spell_addr(const AddProductArgs& args, const Speller& b) {
  const Value product = as_recorded(b, outer(b, first_given({args.vec1}), first_given({args.vec2})));
  return add_product(b, as_recorded(b, args.self), product, args.beta, args.alpha);
}

inline Value spell_addbmm(const AddProductArgs& args, const Speller& b) {
  const Value products = matmul(b, first_given({args.batch1}), first_given({args.batch2}));
  return add_product(b, args.self, reduce<Sum>(b, products, {0}, false), args.beta, args.alpha);
}

struct VecDotArgs {
  Value x, y;
  Int dim = -1;
};

struct CrossArgs {
  Value self, other;
  std::optional<Int> dim;
};

inline Value cross(AnyBuilder b, Value x, Value y, Int axis) {
  const Values turned{gather(b, x, axis, Ints{1, 2, 0}), gather(b, y, axis, Ints{2, 0, 1}),
                      gather(b, x, axis, Ints{2, 0, 1}), gather(b, y, axis, Ints{1, 2, 0})};
  return (turned[0] * turned[1] - turned[2] * turned[3])(b);
}

struct AffineArgs {
  Value input, weight;
  OptionalValue bias;
};

inline Value linear(AnyBuilder b, Value x, Value weight, const OptionalValue& bias) {
  const bool is_plain = is_float(x.dtype()) && weight.rank() == 2 && (!bias || bias->shape() == Shape{weight.size(0)});
  if (is_plain) return b.make<Linear>({x, weight, bias});
  const Value product = matmul(b, x, transpose(b, weight, 0, -1));
  return bias ? add(b, product, *bias) : product;
}

struct AttentionArgs {
  Value query, key, value;
  OptionalValue attn_mask;
  double dropout_p = 0;
  bool is_causal = false;
  std::optional<double> scale;
  bool enable_gqa = false;
};

inline Value additive_mask(AnyBuilder b, Value mask, DType dtype) {
  return mask.dtype() == DType::Bool ? where(b, mask, b.scalar(0, dtype), -infinity) : cast(b, mask, dtype);
}

inline Value scaled_query(AnyBuilder b, const AttentionArgs& args) {
  const Size width = args.query.size(-1);
  if (args.scale) return scale(b, args.query, *args.scale);
  if (width.is_fixed()) return scale(b, args.query, 1 / std::sqrt(static_cast<double>(width.fixed())));
  return mul(b, args.query, b.make<Rsqrt>({number(b, width, args.query.dtype())}));
}

inline Value spell_attention(const AttentionArgs& args, const Speller& b) {
  require_eval_mode(args.dropout_p == 0);
  const auto with_all_heads = [&](Value x) {
    if (!args.enable_gqa || x.size(-3) == 1) return x;
    return repeat_axis(b, x, x.rank() - 3, floor_div(args.query.size(-3), x.size(-3)), true);
  };
  const DType dtype = args.query.dtype();
  const Value keys = transpose(b, with_all_heads(args.key));
  Value scores = matmul(b, scaled_query(b, args), keys);
  if (args.is_causal) {
    const Value visible = less_equal(b, diagonal_numbers(b, scores.size(-2), scores.size(-1)), 0);
    scores = add(b, scores, additive_mask(b, visible, dtype));
  }
  const auto attend = [&](Value masked) {
    return matmul(b, b.make<Softmax>({masked, -1}), with_all_heads(args.value));
  };
  if (!args.attn_mask) return attend(scores);

  const Value mask = with_an_axis(b, *args.attn_mask);
  const Value visible = mask.dtype() == DType::Bool ? mask : not_equal(b, mask, -infinity);
  const OpenedMask opened(b, additive_mask(b, mask, dtype), b.make<Any>({visible, Ints{-1}, true}));
  return mul(b, attend(add(b, scores, opened.mask)), opened.gate);
}

template <class Deferred = void>
void add_matrices(Registry& r) {
  r.add("matmul linalg_matmul mm bmm mv dot vdot", [](const ProductArgs& args, const Speller& b) {
    return matmul(b, args.self, first_given({args.other, args.mat2, args.vec, args.tensor}));
  });
  r.add("addmm baddbmm addmv", &spell_add_product);
  r.add("addbmm", &spell_addbmm);
  r.add("addr", &spell_addr);
  r.add("outer ger",
        [](const ProductArgs& args, const Speller& b) { return outer(b, args.self, first_given({args.vec2})); });
  r.add("linalg_vecdot", [](const VecDotArgs& args, const Speller& b) { return sum(args.x * args.y, {args.dim})(b); });
  r.add("linalg_cross",
        [](const CrossArgs& args, const Speller& b) { return cross(b, args.self, args.other, args.dim.value_or(-1)); });
  r.add("cross", [](const CrossArgs& args, const Speller& b) {
    return cross(b, args.self, args.other, args.dim.value_or(args.self.shape().index_of(3)));
  });
  r.add("linear",
        [](const AffineArgs& args, const Speller& b) { return linear(b, args.input, args.weight, args.bias); });
  r.add("scaled_dot_product_attention", &spell_attention);
}

}  // namespace lowering::detail::aten

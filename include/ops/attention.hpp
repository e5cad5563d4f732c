// The two big ops of a transformer that are not layers. Its third, the write to a cache, is UpdateSlice.
#pragma once

#include "matmul.hpp"
#include "normalization.hpp"

namespace lowering {

/// Queries, keys and values, with the mask and the scale of their scores.
struct AttentionArgs {
  Value query;              ///< [batch, heads, tokens, size]
  Value key, value;         ///< [batch, cache heads, positions, size]; neighbouring heads share a cache head
  OptionalValue mask = {};  ///< added to the scores; it broadcasts to [batch, heads, tokens, positions]
  double scale = 1;
};

/// softmax(query * scale @ keyᵀ + mask) @ value. As in that formula, a row that is masked throughout gives NaN.
struct Attention {
  using Args = AttentionArgs;

  static Shape scores_shape(const Args& args) { return args.query.shape().with(3, args.key.size(2)); }

  static Type infer(const Args& args) {
    detail::require_float(args.query);
    for (const Value x : {args.query, args.key, args.value}) {
      detail::require_rank(x, 4, 4);
      detail::require_same_dtype(args.query, x);
    }
    const Size heads = args.query.size(1), shared = args.key.size(1);
    require(heads.is_fixed() && shared.is_fixed() && shared.fixed() > 0 && heads.fixed() % shared.fixed() == 0,
            {heads, " heads cannot share ", shared, " cache heads"});
    detail::require_shape(args.key, {args.query.size(0), shared, args.key.size(2), args.query.size(3)}, "key");
    detail::require_shape(args.value, args.key.shape().with(3, args.value.size(3)), "value");
    if (args.mask) {
      detail::require_same_dtype(args.query, *args.mask);
      require(broadcast(args.mask->shape(), scores_shape(args)) == scores_shape(args),
              {"a mask of ", args.mask->shape(), " does not fit scores of ", scores_shape(args)});
    }
    return {args.query.dtype(), args.query.shape().with(3, args.value.size(3))};
  }

  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor &query = e[args.query], &key = e[args.key];
    const Tensor values = e[args.value].permuted({0, 1, 3, 2});
    const Int positions = key.shape()[2], size = key.shape()[3], width = values.shape()[2];
    const Int rows = query.shape()[1] / key.shape()[1] * query.shape()[2], caches = product(key.shape().first(2));

    Tensor scores(DType::Float64, query.shape().with(3, positions));
    for (Int i = 0; i < caches; ++i) {
      detail::multiply_rows({query, i * rows * size, rows, size}, {key, i * positions * size, positions, size}, scores,
                            i * rows * positions, positions);
    }
    const Tensor mask = (args.mask ? e[*args.mask] : Tensor::of_scalar(0, scores.dtype())).expanded(scores.shape());
    for (Int i = 0; i < scores.count(); ++i) scores.set_real(i, scores.real(i) * args.scale + mask.real(i));

    const Tensor weights = detail::softmax_along(std::move(scores), 3);
    Tensor result = e.result();
    for (Int i = 0; i < caches; ++i) {
      detail::multiply_rows({weights, i * rows * positions, rows, positions},
                            {values, i * width * positions, width, positions}, result, i * rows * width, width);
    }
    return result;
  }
};

/// A tensor, and the cosines and sines that turn it.
struct RotaryEmbeddingArgs {
  Value self;
  Value cos, sin;  ///< they broadcast to `self`
};

/// self * cos + cat(-second half, first half) * sin,  along the last axis.
struct RotaryEmbedding {
  using Args = RotaryEmbeddingArgs;

  static Type infer(const Args& args) {
    detail::require_rank(args.self, 1, limits::rank);
    const Size size = args.self.size(-1);
    require(size.is_fixed() && size.fixed() % 2 == 0, {"its last axis must have a fixed and even size, not ", size});
    for (const Value table : {args.cos, args.sin}) {
      detail::require_same_dtype(args.self, table);
      require(broadcast(table.shape(), args.self.shape()) == args.self.shape(),
              {"a table of ", table.shape(), " does not fit ", args.self.shape()});
    }
    return detail::float_like(args.self);
  }

  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Tensor cos = e[args.cos].expanded(x.shape()), sin = e[args.sin].expanded(x.shape());
    const Int half = x.shape().back() / 2;
    Tensor result = e.result();
    for (Int i = 0; i < x.count(); ++i) {
      const double turned = i % (2 * half) < half ? -x.real(i + half) : x.real(i - half);
      result.set_real(i, x.real(i) * cos.real(i) + turned * sin.real(i));
    }
    return result;
  }
};

}  // namespace lowering

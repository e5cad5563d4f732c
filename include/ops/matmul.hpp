// Matrix products.
#pragma once

#include "binary.hpp"

namespace lowering {

namespace detail {

/// Rows of floats, padded with zeros to a multiple of four in both directions.
class FloatRows {
 public:
  FloatRows(Int rows, Int length) : rows_(rows), stride_((length + 3) / 4 * 4) {
    const Int count = checked_mul((rows + 3) / 4 * 4, stride_);
    require(count <= limits::memory_elements,
            {"a matrix of ", rows, " by ", length, " is too large to hold in memory"});
    values_ = List<float>::filled(count, 0);
  }

  /// Consecutive rows of a tensor, from element `first` on.
  FloatRows(const Tensor& x, Int first, Int rows, Int length) : FloatRows(rows, length) {
    for (Int r = 0; r < rows; ++r) {
      for (Int i = 0; i < length; ++i) row(r)[i] = static_cast<float>(x.real(first + r * length + i));
    }
  }

  Int rows() const { return rows_; }
  Int stride() const { return stride_; }
  float* row(Int index) { return values_.data() + index * stride_; }
  Float4 lanes(Int row, Int column) const {
    Float4 four;
    std::memcpy(&four, values_.data() + row * stride_ + column, sizeof four);
    return four;
  }

 private:
  Int rows_, stride_;
  List<float> values_;
};

/// The eight dot products of two rows of `a` with four rows of `b`, which fit the registers.
inline std::array<Float4, 8> dot_2x4(const FloatRows& a, Int m, const FloatRows& b, Int n) {
  std::array<Float4, 8> sums{};
  for (Int k = 0; k < a.stride(); k += 4) {
    const Float4 upper = a.lanes(m, k), lower = a.lanes(m + 1, k);
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j) {
      const Float4 column = b.lanes(n + static_cast<Int>(j), k);
      sums[j] += upper * column;
      sums[4 + j] += lower * column;
    }
  }
  return sums;
}

/// Calls `take(m, n, product)` with row m of `a` times row n of `b`.
template <class Take>
void for_each_product(const FloatRows& a, const FloatRows& b, Take take) {
  constexpr Int cached = 32;  // rows of b
  for (Int block = 0; block < b.rows(); block += cached) {
    for (Int m = 0; m < a.rows(); m += 2) {
      for (Int n = block; n < std::min(block + cached, b.rows()); n += 4) {
        Int i = 0;
        for (const Float4 sum : dot_2x4(a, m, b, n)) {
          const Int row = m + i / 4, column = n + i % 4;
          if (row < a.rows() && column < b.rows()) take(row, column, sum[0] + sum[1] + sum[2] + sum[3]);
          ++i;
        }
      }
    }
  }
}

/// Sets out[first + m * stride + n] to row m of `a` times row n of `b`.
inline void multiply_rows(const FloatRows& a, const FloatRows& b, Tensor& out, Int first, Int stride) {
  for_each_product(a, b, [&](Int m, Int n, float product) { out.set_real(first + m * stride + n, product); });
}

/// Adds a bias along the last axis, then clamps.
inline Tensor finish(Tensor x, const OptionalValue& bias, Range bounds, const Evaluation& e) {
  if (!bias) return clamped(std::move(x), bounds);
  const Reals offsets = e[*bias].reals();
  for (Int first = 0; first < x.count(); first += offsets.length()) {
    for (Int i = 0; i < offsets.length(); ++i) x.set_real(first + i, x.real(first + i) + offsets[i]);
  }
  return clamped(std::move(x), bounds);
}

inline void require_weights(Value input, Value weight, const OptionalValue& bias, const Size& outputs) {
  require_float(input);
  require_same_dtype(input, weight);
  if (bias) require_same_dtype(input, *bias);
  require_shape(bias, {outputs}, "bias");
}

}  // namespace detail

/// Two operands of rank 2 or more, whose leading axes broadcast. A flag swaps the last two axes of its operand.
struct MatMulArgs {
  Value self, other;
  bool transpose_self = false, transpose_other = false;
};

/// A product of matrices whose batch axes broadcast. It may read either operand transposed.
struct MatMul {
  using Args = MatMulArgs;

  static Type infer(const Args& args) {
    for (const Value x : {args.self, args.other}) detail::require_rank(x, 2, limits::rank);
    detail::require_float(args.self);
    detail::require_same_dtype(args.self, args.other);
    const bool meet = equal_in_example(args.self.size(args.transpose_self ? -2 : -1),
                                       args.other.size(args.transpose_other ? -1 : -2));
    require(meet, {"cannot multiply ", args.self.shape(), " by ", args.other.shape()});
    const Shape batch =
        broadcast(args.self.shape().first(args.self.rank() - 2), args.other.shape().first(args.other.rank() - 2));
    return {args.self.dtype(), batch + Shape{args.self.size(args.transpose_self ? -1 : -2),
                                             args.other.size(args.transpose_other ? -2 : -1)}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor result = e.result();
    const Ints batch = result.shape().first(result.rank() - 2);
    const auto as_rows = [&](const Tensor& x, bool swap) {
      const Tensor rows = swap ? x.permuted(iota(x.rank() - 2) + Ints{x.rank() - 1, x.rank() - 2}) : x;
      return rows.expanded(batch + rows.shape().last(2));
    };
    const Tensor left = as_rows(e[args.self], args.transpose_self);
    const Tensor right = as_rows(e[args.other], !args.transpose_other);
    const Int m = result.shape()[batch.length()], n = result.shape().back(), k = left.shape().back();
    for (Int i = 0; i < product(batch); ++i)
      detail::multiply_rows({left, i * m * k, m, k}, {right, i * n * k, n, k}, result, i * m * n, n);
    return result;
  }
};

/// An input, a weight with one row for each output, a bias, and a fused activation.
struct LinearArgs {
  Value input;
  Value weight;  ///< [outputs, inputs]
  OptionalValue bias = {};
  Range bounds = {};  ///< a fused activation
};

/// input @ weight^T + bias, over the last axis.
struct Linear {
  using Args = LinearArgs;
  static constexpr Layout layout = Layout::LastAxis;

  static Type infer(const Args& args) {
    detail::require_rank(args.input, 1, limits::rank);
    detail::require_shape(args.weight, {args.weight.size(0), args.input.size(-1)}, "weight");
    detail::require_weights(args.input, args.weight, args.bias, args.weight.size(0));
    return {args.input.dtype(), args.input.shape().with(args.input.rank() - 1, args.weight.size(0))};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.input];
    const Int n = e[args.weight].shape()[0], k = x.shape().back();
    Tensor result = e.result();
    detail::multiply_rows({x, 0, product(x.shape().first(x.rank() - 1)), k}, {e[args.weight], 0, n, k}, result, 0, n);
    return detail::finish(std::move(result), args.bias, args.bounds, e);
  }
};

/// The products of matrices.
using MatrixOps = Set<MatMul, Linear>;

}  // namespace lowering

// Arithmetic, activations and means in float32, for the tuned interpreter.
#pragma once

#include "../../ops/reduction.hpp"
#include "float_matrix.hpp"

namespace lowering::detail {

/// Broadcasts without a copy.
template <class Function>
Tensor combined(const Tensor& self, const Tensor& other, Tensor result, Function function) {
  const Int rank = std::max<Int>(result.rank(), 1);
  Ints sizes = result.rank() == 0 ? Ints{1} : result.shape();
  Ints left = broadcast_strides(self.shape(), self.strides(), rank);
  Ints right = broadcast_strides(other.shape(), other.strides(), rank);
  const auto continues = [&](const Ints& strides) {
    return strides[sizes.length() - 2] == strides[sizes.length() - 1] * sizes.back();
  };
  while (sizes.length() > 1 && continues(left) && continues(right)) {  // so that rows are as long as can be
    const Int outer = sizes.length() - 2;
    sizes = sizes.with(outer + 1, sizes[outer] * sizes.back()).dropping(outer);
    left = left.dropping(outer);
    right = right.dropping(outer);
  }
  const Int length = sizes.back(), left_step = left.back(), right_step = right.back();
  sizes.pop_back();
  const Ints left_rows = strided_offsets(sizes, left), right_rows = strided_offsets(sizes, right);
  Int* place = result.cells();
  for (Int row = 0; row < left_rows.length(); ++row) {
    const Int *x = self.cells() + left_rows[row], *y = other.cells() + right_rows[row];
    for (Int i = 0; i < length; ++i)
      *place++ = float32_cell(static_cast<float>(function(real_at(x, i * left_step), real_at(y, i * right_step))));
  }
  return result;
}

/// Each x becomes after(x, kernel(before(x))).
template <class Before, class After>
Tensor mapped_through(void (*kernel)(float*, Int), Tensor x, Before before, After after) {
  constexpr Int strip = 1024;
  std::array<float, strip> room{};
  float* const inner = room.data();
  for (Int first = 0; first < x.count(); first += strip) {
    const Int count = std::min(strip, x.count() - first);
    Int* const cells = x.cells() + first;
    for (Int i = 0; i < count; ++i) inner[i] = before(static_cast<float>(real_at(cells, i)));
    kernel(inner, count);
    for (Int i = 0; i < count; ++i) cells[i] = float32_cell(after(static_cast<float>(real_at(cells, i)), inner[i]));
  }
  return x;
}

inline Tensor exact_gelu_of(const Tensor& x) {
  return mapped_through(
      math_kernels.erf, x, [](float each) { return each * (std::numbers::sqrt2_v<float> / 2); },
      [](float each, float erf) { return each * (1 + erf) / 2; });
}

inline Tensor sigmoid_of(const Tensor& x) {
  return mapped_through(
      math_kernels.exp, x, [](float each) { return -each; },
      [](float /*each*/, float power) { return 1 / (1 + power); });
}

inline Tensor softmax_of_rows(const Tensor& x) {
  const Int length = x.shape().back();
  FloatMatrix powers(floats_of(x), x.count() / length);
  Tensor result(DType::Float32, x.shape());
  for (Int r = 0; r < powers.rows(); ++r) {
    float* const row = powers.row(r);
    const float peak = *std::max_element(row, row + length);
    // Far below, powers are subnormal, and slow.
    for (Int i = 0; i < length; ++i) row[i] = std::max(row[i] - peak, -60.0F);
    math_kernels.exp(row, length);
    double sum = 0;
    for (Int i = 0; i < length; ++i) {
      if (row[i] < 1e-26F) row[i] = 0;
      sum += row[i];
    }
    const auto inverse = static_cast<float>(1 / sum);
    for (Int i = 0; i < length; ++i) result.cells()[r * length + i] = float32_cell(row[i] * inverse);
  }
  return result;
}

/// Over `axes`, which are adjacent and in order.
inline Tensor mean_over(const Tensor& x, const Ints& axes, Tensor result) {
  const Int length = product(x.shape().picked(axes)), inner = product(x.shape().from(axes.back() + 1));
  const Int* const cells = x.cells();
  for (Int i = 0; i < result.count(); ++i) {
    const Int first = i / inner * length * inner + i % inner;
    double sum = 0;
    for (Int j = 0; j < length; ++j) sum += real_at(cells, first + j * inner);
    result.set_real(i, sum / static_cast<double>(length));
  }
  return result;
}

}  // namespace lowering::detail

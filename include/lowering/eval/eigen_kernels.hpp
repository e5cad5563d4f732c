// MathKernels from Eigen 3.4 or later. It is not part of all.hpp. To calibrate several times as fast:
//
//   lowering::use_math_kernels(lowering::eigen_kernels());
#pragma once

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "math_kernels.hpp"

namespace lowering {

/// The kernels for the CPU that the calling file is compiled for. So each source file has a copy of its own.
static inline MathKernels eigen_kernels() {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Stride = Eigen::OuterStride<>;
  const auto add_products = [](MatrixView<const float> left, MatrixView<const float> right, MatrixView<float> sums) {
    const Eigen::Map<const Matrix, 0, Stride> a(left.data, left.rows, left.columns, Stride(left.stride));
    const Eigen::Map<const Matrix, 0, Stride> b(right.data, right.rows, right.columns, Stride(right.stride));
    Eigen::Map<Matrix, 0, Stride>(sums.data, sums.rows, sums.columns, Stride(sums.stride)).noalias() +=
        a * b.transpose();
  };
  // In place, Eigen would round differently up to the first aligned address, so a file would change from run to run.
  const auto exp = [](float* values, std::int64_t count) {
    Eigen::Map<Eigen::ArrayXf> array(values, count);
    array = array.exp().eval();
  };
  const auto erf = [](float* values, std::int64_t count) {
    Eigen::Map<Eigen::ArrayXf> array(values, count);
    array = array.erf().eval();
  };
  return {add_products, exp, erf};
}

}  // namespace lowering

// The few routines that take nearly all the time of running samples, so that a tuned library can supply them.
//
// It includes nothing of ours, since a file that supplies them may be compiled for a CPU that the rest is not.
#pragma once

#include <cstdint>

namespace lowering {

/// Rows of floats, `stride` apart.
template <class Float>
struct MatrixView {
  Float* data;
  std::int64_t rows, columns, stride;
};

/// The float32 routines that calibrating spends its time in. A host may hand in faster ones.
struct MathKernels {
  /// Adds to sums[i, j] the product of row i of `left` and row j of `right`.
  void (*add_products)(MatrixView<const float> left, MatrixView<const float> right, MatrixView<float> sums);
  void (*exp)(float* values, std::int64_t count);  ///< in place
  void (*erf)(float* values, std::int64_t count);  ///< in place
};

}  // namespace lowering

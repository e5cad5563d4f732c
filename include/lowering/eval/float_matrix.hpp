// Matrices of float32, and the choice of the kernels that multiply them.
#pragma once

#include "../../ops/matmul.hpp"
#include "interpreter.hpp"
#include "math_kernels.hpp"

namespace lowering {

namespace detail {

using Floats = List<float>;

inline FloatRows padded_rows(MatrixView<const float> matrix) {
  FloatRows rows(matrix.rows, matrix.columns);
  for (Int r = 0; r < matrix.rows; ++r) std::copy_n(matrix.data + r * matrix.stride, matrix.columns, rows.row(r));
  return rows;
}

inline void add_products_portably(MatrixView<const float> left, MatrixView<const float> right, MatrixView<float> sums) {
  for_each_product(padded_rows(left), padded_rows(right),
                   [&](Int row, Int column, float product) { sums.data[row * sums.stride + column] += product; });
}

inline void exp_portably(float* values, Int count) {
  for (Int i = 0; i < count; ++i) values[i] = std::exp(values[i]);
}

inline void erf_portably(float* values, Int count) {
  for (Int i = 0; i < count; ++i) values[i] = std::erf(values[i]);
}

inline MathKernels math_kernels{&add_products_portably, &exp_portably, &erf_portably};

/// A device that adds in float16 rounds after every four products. Doing so here would be slow. So a run of 64 is
/// rounded once, to two bits fewer, which adds as much noise as its 16 roundings would.
inline void add_products(MatrixView<const float> left, MatrixView<const float> right, MatrixView<float> sums,
                         FloatPrecision precision) {
  if (precision != FloatPrecision::HalfSums) return math_kernels.add_products(left, right, sums);
  constexpr Int run = 64;
  for (Int first = 0; first < left.columns; first += run) {
    const Int count = std::min(run, left.columns - first);
    math_kernels.add_products({left.data + first, left.rows, count, left.stride},
                              {right.data + first, right.rows, count, right.stride}, sums);
    const std::uint32_t last_bit = 1U << (count > 32 ? 15 : count > 8 ? 14 : 13);
    for (Int r = 0; r < sums.rows; ++r) {
      for (Int c = 0; c < sums.columns; ++c) {
        float& sum = sums.data[r * sums.stride + c];
        if (std::abs(sum) > 65504) sum *= HUGE_VALF;
        if (std::isfinite(sum))
          sum = std::bit_cast<float>((std::bit_cast<std::uint32_t>(sum) + last_bit / 2) & ~(last_bit - 1));
      }
    }
  }
}

/// The elements of a float tensor, for loops that must not ask for the dtype each time.
inline double real_at(const Int* cells, Int i) { return std::bit_cast<double>(cells[i]); }
inline Int float32_cell(float value) { return std::bit_cast<Int>(static_cast<double>(value)); }

inline Floats floats_of(const Tensor& x) {
  Floats floats = Floats::of_length(x.count());
  float* const to = floats.data();
  const Int* const cells = x.cells();
  for (Int i = 0, count = x.count(); i < count; ++i) to[i] = static_cast<float>(real_at(cells, i));
  return floats;
}

inline Floats floats_of(const LazyTensor& data) {
  Floats floats = Floats::of_length(data.count());
  Workspace workspace;
  BlockReader reader = data.cast(DType::Float32).blocks(workspace);
  float* place = floats.data();
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
    std::memcpy(place, block.data(), block.size());
    place += reader.count();
  }
  return floats;
}

class FloatMatrix {
 public:
  FloatMatrix() = default;

  /// A matrix of zeros.
  FloatMatrix(Int rows, Int columns) : rows_(rows), columns_(columns) {
    const Int count = checked_mul(rows, columns);
    require(count <= limits::memory_elements,
            {"a matrix of ", rows, " by ", columns, " is too large to hold in memory"});
    values_.extend_to(count);
  }

  FloatMatrix(Floats values, Int rows)
      : rows_(rows), columns_(rows > 0 ? values.length() / rows : 0), values_(std::move(values)) {}

  Int rows() const { return rows_; }
  Int columns() const { return columns_; }
  const Floats& values() const { return values_; }
  float* row(Int index) { return values_.data() + index * columns_; }
  const float* row(Int index) const { return values_.data() + index * columns_; }

  MatrixView<const float> part(Int row, Int column, Int rows, Int columns) const {
    return {this->row(row) + column, rows, columns, columns_};
  }
  MatrixView<float> place(Int row, Int column, Int rows, Int columns) {
    return {this->row(row) + column, rows, columns, columns_};
  }
  MatrixView<const float> whole() const { return part(0, 0, rows_, columns_); }
  MatrixView<float> whole_place() { return place(0, 0, rows_, columns_); }

  FloatMatrix transposed() const {
    constexpr Int tile = 16;
    FloatMatrix swapped(columns_, rows_);
    for (Int first = 0; first < rows_; first += tile) {
      const Int last = std::min(first + tile, rows_);
      for (Int column = 0; column < columns_; ++column) {
        for (Int r = first; r < last; ++r) swapped.row(column)[r] = row(r)[column];
      }
    }
    return swapped;
  }

 private:
  Int rows_ = 0, columns_ = 0;
  Floats values_;
};

}  // namespace detail

/// Uses these kernels for all samples that are run from now on, so call it first. Kernels differ in their last bits,
/// and so may the files that are calibrated with them.
inline void use_math_kernels(const MathKernels& kernels) { detail::math_kernels = kernels; }

}  // namespace lowering

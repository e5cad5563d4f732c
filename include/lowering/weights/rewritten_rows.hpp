// Weights whose rows are rewritten as they are read, where no view with strides will do.
#pragma once

#include "lazy_tensor.hpp"

namespace lowering::detail {

/// Returns the end of what it wrote.
inline std::byte* read_rows(const LazyTensor& matrix, Int first, Int rows, Workspace& workspace, std::byte* into) {
  BlockReader reader = matrix.sliced({first, 0}, {rows, matrix.shape()[1]}, {1, 1}).blocks(workspace);
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next())
    into = std::copy(block.begin(), block.end(), into);
  return into;
}

/// The bytes of a matrix whose rows are whole bytes.
class RewrittenRows : public Storage {
 public:
  explicit RewrittenRows(const LazyTensor& matrix)
      : matrix_(matrix.permuted({0, 1})) {}  // with axes of its own, so that slices are cheap

  Int size() const final { return matrix_.byte_size(); }
  void verify() const final { matrix_.view().storage->verify(); }

 protected:
  const LazyTensor& matrix() const { return matrix_; }

 private:
  /// Of one row, in place. `spare` is as long.
  virtual void rewrite(std::span<std::byte> row, std::byte* spare) const = 0;

  void read_checked(Int offset, Int count, std::byte* into) const final {
    const Int length = matrix_.shape()[1], row_bytes = bytes_of(matrix_.dtype(), length);
    const Int first = offset / row_bytes, rows = ceil_quotient(offset + count, row_bytes) - first;
    Workspace workspace;
    Scratch scratch;
    std::byte* const start = scratch.reserve((rows + 1) * row_bytes);
    std::byte* const end = read_rows(matrix_, first, rows, workspace, start);
    for (std::byte* row = start; row != end; row += row_bytes) rewrite({row, row + row_bytes}, end);
    std::copy_n(start + (offset - first * row_bytes), count, into);
  }

  LazyTensor matrix_;
};

/// An int4 matrix whose rows have an even length, for formats that have no such dtype or store it otherwise.
class PackedNibbles final : public RewrittenRows {
 public:
  /// With `adds_eight`, each half of a byte is from 0 to 15.
  explicit PackedNibbles(const LazyTensor& integers, bool adds_eight = false)
      : RewrittenRows(integers), flipped_(adds_eight ? std::byte{0x88} : std::byte{0}) {}

  std::uint64_t digest() const override {
    return Digest().add(matrix().digest()).add(std::to_integer<std::uint64_t>(flipped_)).value();
  }

 private:
  void rewrite(std::span<std::byte> row, std::byte* /*spare*/) const override {
    for (std::byte& pair : row) pair ^= flipped_;
  }

  std::byte flipped_;
};

/// A matrix of float32, whose column i is the given one's column order[i].
class ReorderedColumns final : public RewrittenRows {
 public:
  ReorderedColumns(const LazyTensor& reals, Ints order) : RewrittenRows(reals), order_(std::move(order)) {}

  std::uint64_t digest() const override { return Digest().add(matrix().digest()).add_all(order_).value(); }

 private:
  void rewrite(std::span<std::byte> row, std::byte* spare) const override {
    constexpr Int width = 4;
    std::copy(row.begin(), row.end(), spare);
    std::byte* next = row.data();
    for (const Int column : order_) std::memcpy(std::exchange(next, next + width), spare + column * width, width);
  }

  Ints order_;
};

/// A tensor of float32, with its last axis in another order.
inline LazyTensor with_columns(const LazyTensor& data, const Ints& order) {
  const LazyTensor matrix = data.reshaped({data.count() / order.length(), order.length()});
  return {std::make_shared<ReorderedColumns>(matrix, order), data.dtype(), data.shape(),
          contiguous_strides(data.shape())};
}

/// An int4 matrix with rows of even length, as uint8: each number plus 8, the even columns in the low halves.
inline LazyTensor unsigned_nibbles(const LazyTensor& matrix) {
  const Ints shape{matrix.shape()[0], matrix.shape()[1] / 2};
  return {std::make_shared<PackedNibbles>(matrix, true), DType::UInt8, shape, contiguous_strides(shape)};
}

}  // namespace lowering::detail

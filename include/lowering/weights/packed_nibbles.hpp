// An int4 weight as the bytes that hold it, for formats that have no such dtype or store it otherwise.
#pragma once

#include "lazy_tensor.hpp"

namespace lowering::detail {

/// The bytes of an int4 matrix whose rows have an even length, produced when they are read.
class PackedNibbles final : public Storage {
 public:
  /// With `adds_eight`, each half of a byte is from 0 to 15.
  explicit PackedNibbles(LazyTensor matrix, bool adds_eight = false)
      : matrix_(std::move(matrix)), flipped_(adds_eight ? std::byte{0x88} : std::byte{0}) {}

  Int size() const override { return matrix_.byte_size(); }
  void verify() const override { matrix_.view().storage->verify(); }
  std::uint64_t digest() const override {
    return Digest().add(matrix_.digest()).add(std::to_integer<std::uint64_t>(flipped_)).value();
  }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    const Int length = matrix_.shape()[1], first = offset * 2 / length,
              end = ceil_quotient((offset + count) * 2, length);
    Workspace workspace;
    BlockReader reader = matrix_.sliced({first, 0}, {end - first, length}, {1, 1}).blocks(workspace);
    Bytes rows;
    for (ByteSpan block = reader.next(); !block.empty(); block = reader.next())
      rows.append(block.data(), std::ssize(block));
    const std::byte* wanted = rows.begin() + (offset - first * length / 2);
    std::transform(wanted, wanted + count, into, [flipped = flipped_](std::byte pair) { return pair ^ flipped; });
  }

  LazyTensor matrix_;
  std::byte flipped_;
};

/// An int4 matrix with rows of even length, as uint8: each number plus 8, the even columns in the low halves.
inline LazyTensor unsigned_nibbles(const LazyTensor& matrix) {
  const Ints shape{matrix.shape()[0], matrix.shape()[1] / 2};
  return {std::make_shared<PackedNibbles>(matrix, true), DType::UInt8, shape, contiguous_strides(shape)};
}

}  // namespace lowering::detail

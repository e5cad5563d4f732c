// Produces the bytes of a strided view, with its pending scales and casts, a block at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "block_conversion.hpp"
#include "block_copy.hpp"

namespace lowering::detail {

/// How a view steps through its data, or through one list of factors.
struct Walk {
  Int offset = 0;
  Ints strides;
  std::shared_ptr<const List<float>> factors = {};

  /// Factors count by their bits, so that a weight which two entry points scale alike need not be read to compare it.
  bool operator==(const Walk& other) const {
    if (offset != other.offset || strides != other.strides) return false;
    if (factors == other.factors) return true;
    if (!factors || !other.factors || factors->size() != other.factors->size()) return false;
    return std::memcmp(factors->data(), other.factors->data(), factors->size() * sizeof(float)) == 0;
  }
};

template <>
inline constexpr Int kept_inline<Walk> = 1;

struct View {
  SharedStorage storage;
  DType stored = DType::Float32, dtype = DType::Float32;
  Ints sizes = {};
  List<Walk> walks = {};  ///< the data's, then one for each pending scale
};

/// Scratch memory that is reused from one block to the next, and never cleared.
class Scratch {
 public:
  std::byte* reserve(Int size) {
    if (size > capacity_) {
      memory_.reset();  // first, so that the two are never held at once
      capacity_ = 0;
      memory_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(size));  // NOLINT(*-c-arrays)
      capacity_ = size;
    }
    return memory_.get();
  }

 private:
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-c-arrays)
  Int capacity_ = 0;
};

using Workspace = std::array<Scratch, 3>;  // what was read, and two to convert between

class BlockReader {
 public:
  /// The size of a block, which is small enough to stay in cache between the read and the write.
  static constexpr Int usual_block = 1 << 16;

  BlockReader(View view, Workspace& workspace, Int block = usual_block);

  /// How many elements the last block held.
  Int count() const { return count_; }

  /// The next block, or an empty one at the end. It is valid until the workspace is used again.
  ByteSpan next();

 private:
  static constexpr Int most_blocks_per_read = 12;

  /// The size of the fewest equal parts of `count` that are at most `most`.
  static Int even_share(Int count, Int most) {
    return count <= most ? most : ceil_quotient(count, ceil_quotient(count, most));
  }

  /// Joins neighbouring axes that every walk crosses evenly. Leaves at least two, the first of size 1.
  void merge_axes();

  bool is_transposed() const;

  /// The block's elements in order, in a buffer that may be changed.
  std::byte* gather(const Ints& sizes);

  /// Reads a stretch from the current index on, in as few pieces as wastes little.
  void stage(const Ints& sizes);

  /// Evenly spaced, in bytes.
  struct Stretches {
    Int count, length, stored_stride, staged_stride;
  };

  /// Short stretches with short gaps are read along with the gaps, which is faster than a read for each.
  void read(Int offset, const Stretches& stretches, std::byte* into);

  std::byte* apply_steps(std::byte* bytes, const Ints& sizes);

  void scale(std::byte* bytes, const Ints& sizes, const Walk& walk) const;

  View view_;
  Workspace* workspace_;
  bool done_;
  Int split_ = 0;  // a block is a stretch of this axis, and all of the axes after it
  Int step_ = 0;
  Int count_ = 0;
  Ints index_;
  Int blocks_per_read_ = 1;
  Ints staged_strides_;
  std::byte* staged_ = nullptr;
  std::byte* spare_ = nullptr;
};

}  // namespace lowering::detail

#ifndef LOWERING_COMPILED
#include "block_reader-inl.hpp"
#endif

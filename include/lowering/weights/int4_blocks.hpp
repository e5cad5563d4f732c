// A matrix as int4 in blocks, each with a searched scale.
//
// Neither the integers nor the scales are kept. Whoever reads them has them computed from the floats, so memory does
// not grow with the model.
#pragma once

#include "rewritten_rows.hpp"

namespace lowering::detail {

inline float sum_of(Float4 lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

inline Float4 nearest_int4(Float4 steps) {
  const Float4 highest = Float4{} + 7, lowest = Float4{} - 8;
  steps = steps < highest ? steps : highest;
  return ((steps > lowest ? steps : lowest) + rounder) - rounder;
}

/// The scale at which a block's extremes just fit. `length` is a multiple of 4, as everywhere here.
inline float widest_int4_scale(const std::byte* block, Int length) {
  Float4 widest{}, poison{};
  for (Int i = 0; i < length; i += 4) {
    const Float4 x = load4(block, i);
    const Float4 needed = x > 0 ? x * (1.F / 7) : x * (-1.F / 8);
    widest = needed > widest ? needed : widest;
    poison += x * 0;  // NaN unless x is finite
  }
  return std::max({widest[0], widest[1], widest[2], widest[3]}) + sum_of(poison);
}

/// Tries a few grids, most of which clip the extremes a little, and fits a scale to each by least squares. The result
/// is exact in float16, as the file has it, and in bfloat16, as XNNPACK does.
inline float searched_int4_scale(const std::byte* block, Int length) {
  constexpr float least = 0x1p-14F, most = 0x1p15F;
  const float widest = widest_int4_scale(block, length);
  if (!(widest <= most)) fail({"a weight is not finite, or too large for a float16 scale, so it cannot be int4"});
  if (widest <= least) return least;
  float best = widest, most_explained = 0;
  for (const float stretch : {0.92F, 0.96F, 1.F, 1.04F, 1.08F, 1.12F, 1.16F, 1.22F}) {
    const float inverse = stretch / widest;
    Float4 products{}, squares{};
    for (Int i = 0; i < length; i += 4) {
      const Float4 x = load4(block, i), integers = nearest_int4(x * inverse);
      products += x * integers;
      squares += integers * integers;
    }
    const float scale = sum_of(products) / sum_of(squares), explained = scale * sum_of(products);
    best = explained > most_explained ? scale : best;
    most_explained = std::max(explained, most_explained);
  }
  return std::max(from_bfloat16(to_bfloat16(best)), least);
}

/// One half of a rounded matrix: the integers, a byte each, or the float16 scales.
class Int4Blocks final : public Storage {
 public:
  enum class Part : std::uint8_t { Integers, Scales };

  Int4Blocks(const LazyTensor& matrix, Int block, Part part)
      : matrix_(matrix.cast(DType::Float32).permuted({0, 1})),  // with axes of its own, so that slices are cheap
        block_(block),
        block_bytes_(part == Part::Integers ? block : 2),
        part_(part) {}

  Int size() const override { return matrix_.count() / block_ * block_bytes_; }
  void verify() const override { matrix_.view().storage->verify(); }
  std::uint64_t digest() const override {
    return Digest().add(matrix_.digest()).add_all(std::array{block_, block_bytes_}).value();
  }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    const Int width = matrix_.shape()[1], row_bytes = width / block_ * block_bytes_;
    const Int rows_at_once = std::max<Int>(BlockReader::usual_block / width, 1);
    const Int end = ceil_quotient(offset + count, row_bytes);
    Workspace workspace;
    Scratch floats, rounded;
    for (Int row = offset / row_bytes; row < end; row += rows_at_once) {
      const Int rows = std::min(rows_at_once, end - row), start = row * row_bytes;
      std::byte* const source = floats.reserve(rows * width * 4);
      std::byte* const bytes = rounded.reserve(rows * row_bytes);
      read_rows(matrix_, row, rows, workspace, source);
      for (Int i = 0; i < rows * width / block_; ++i) round_block(source + i * block_ * 4, bytes + i * block_bytes_);
      const Int from = std::max(start, offset), to = std::min(start + rows * row_bytes, offset + count);
      std::copy_n(bytes + (from - start), to - from, into + (from - offset));
    }
  }

  void round_block(const std::byte* floats, std::byte* into) const {
    using Char4 = std::int8_t __attribute__((vector_size(4)));
    const float scale = searched_int4_scale(floats, block_);
    if (part_ == Part::Scales) return store(into, 0, to_float16(scale));
    for (Int i = 0; i < block_; i += 4) {
      const Int4 integers = __builtin_convertvector(nearest_int4(load4(floats, i) / scale), Int4);
      store(into + i, 0, __builtin_convertvector(integers, Char4));
    }
  }

  LazyTensor matrix_;
  Int block_, block_bytes_;
  Part part_;
};

struct RoundedWeight {
  LazyTensor integers;
  LazyTensor scales;  ///< a vector
};

/// `block` divides the length of the rows.
inline RoundedWeight in_int4_blocks(const LazyTensor& matrix, Int block) {
  const auto part = [&](Int4Blocks::Part which) { return std::make_shared<Int4Blocks>(matrix, block, which); };
  const LazyTensor bytes(part(Int4Blocks::Part::Integers), DType::Int8, matrix.shape(), {matrix.shape()[1], 1});
  return {bytes.rounded(DType::Int4), {part(Int4Blocks::Part::Scales), DType::Float16, {matrix.count() / block}, {1}}};
}

}  // namespace lowering::detail

// Copies a strided view of a block into dense order, with a tiled transpose where one is needed.
#pragma once

#include "float_kernels.hpp"

namespace lowering::detail {

/// A matrix to copy: element (row, column) moves from `row * from_row + column * from_column` to `row * to_row +
/// column`.
struct Plane {
  Int rows, columns, from_row, from_column, to_row;
};

inline void transpose_4x4(const std::byte* from, Int from_stride, std::byte* to, Int to_stride) {
  const Float4 a = load4(from, 0), b = load4(from, from_stride);
  const Float4 c = load4(from, 2 * from_stride), d = load4(from, 3 * from_stride);
  const Float4 ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5), ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Float4 cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5), cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store4(to, 0, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  store4(to, to_stride, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  store4(to, 2 * to_stride, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  store4(to, 3 * to_stride, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

/// For 4-byte elements and at least 4 rows and columns. The last square of each direction overlaps its neighbour.
inline void transpose_plane(const std::byte* from, std::byte* to, Plane plane) {
  constexpr Int tile = 32;
  for (Int left = 0; left < plane.columns; left += tile) {
    const Int right = std::min(left + tile, plane.columns);
    for (Int row = 0; row < plane.rows; row += 4) {
      const Int r = std::min(row, plane.rows - 4);
      for (Int column = left; column < right; column += 4) {
        const Int c = std::min(column, plane.columns - 4);
        transpose_4x4(from + (r + c * plane.from_column) * 4, plane.from_column, to + (r * plane.to_row + c) * 4,
                      plane.to_row);
      }
    }
  }
}

template <class Word>
void copy_words(const std::byte* from, std::byte* to, Plane plane) {
  constexpr Int tile = 64;
  for (Int left = 0; left < plane.columns; left += tile) {
    const Int right = std::min(left + tile, plane.columns);
    for (Int row = 0; row < plane.rows; ++row) {
      for (Int column = left; column < right; ++column) {
        store(to, row * plane.to_row + column, load<Word>(from, row * plane.from_row + column * plane.from_column));
      }
    }
  }
}

inline void copy_plane(const std::byte* from, std::byte* to, Plane plane, Int width) {
  if (plane.from_column == 1) {
    for (Int row = 0; row < plane.rows; ++row) {
      std::copy_n(from + row * plane.from_row * width, plane.columns * width, to + row * plane.to_row * width);
    }
    return;
  }
  if (width == 4 && plane.from_row == 1 && std::min(plane.rows, plane.columns) >= 4)
    return transpose_plane(from, to, plane);
  switch (width) {
    case 1: return copy_words<std::uint8_t>(from, to, plane);
    case 2: return copy_words<std::uint16_t>(from, to, plane);
    case 4: return copy_words<std::uint32_t>(from, to, plane);
    default: return copy_words<std::uint64_t>(from, to, plane);
  }
}

/// Writes a strided view of at least two axes densely, one plane of the axes that run fastest on each side at a time.
inline void copy_strided(const std::byte* from, std::byte* to, const Ints& sizes, const Ints& strides, Int width) {
  const Int columns = sizes.length() - 1;
  Int rows = columns - 1;
  for (Int axis = 0; axis < columns; ++axis) {
    if (strides[axis] == 1 && sizes[axis] > 1) rows = axis;
  }
  const Ints dense = contiguous_strides(sizes);
  const Plane plane{sizes[rows], sizes[columns], strides[rows], strides[columns], dense[rows]};
  const Ints planes = sizes.with(rows, 1).with(columns, 1);
  Ints index = Ints::filled(sizes.length(), 0);
  do {
    copy_plane(from + dot(index, strides) * width, to + dot(index, dense) * width, plane, width);
  } while (advance(index, planes));
}

}  // namespace lowering::detail

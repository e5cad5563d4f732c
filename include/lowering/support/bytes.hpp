// Bytes, and the numbers in them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>

#include "list.hpp"

namespace lowering {

static_assert(std::endian::native == std::endian::little, "every format that lowering handles is little-endian");

/// Bytes that are held in memory.
using Bytes = List<std::byte>;
/// A view of bytes that something else owns.
using ByteSpan = std::span<const std::byte>;

namespace detail {

template <class Number>
Number load(const std::byte* bytes, Int index = 0) {
  Number number;
  std::memcpy(&number, bytes + index * Int{sizeof number}, sizeof number);
  return number;
}

template <class Number>
void store(std::byte* bytes, Int index, Number number) {
  std::memcpy(bytes + index * Int{sizeof number}, &number, sizeof number);
}

}  // namespace detail

}  // namespace lowering

// xxHash does the work.
#pragma once

#include "digest.hpp"

#ifndef XXH_INLINE_ALL
#define XXH_INLINE_ALL  // so that there is nothing to link
#endif
#include <xxhash.h>

namespace lowering::detail {

LOWERING_INLINE Digest& Digest::add(std::uint64_t word) { return add(std::as_bytes(std::span(&word, 1))); }

LOWERING_INLINE Digest& Digest::add(std::span<const std::byte> bytes) {
  state_ = XXH64(bytes.data(), bytes.size(), state_);
  return *this;
}

}  // namespace lowering::detail

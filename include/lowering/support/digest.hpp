// A hash of 64 bits that is the same on every machine, so that it may go into a file. It is no defence against forgery.
#pragma once

#include <cstdint>
#include <span>

#include "linkage.hpp"

namespace lowering::detail {

class Digest {
 public:
  Digest& add(std::uint64_t word);

  Digest& add(std::span<const std::byte> bytes);

  /// Adds a list of numbers or letters.
  template <class Items>
  Digest& add_all(const Items& items) {
    return add(std::as_bytes(std::span(items.data(), items.size())));
  }

  std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace lowering::detail

#ifndef LOWERING_COMPILED
#include "digest-inl.hpp"
#endif

// A hash of 64 bits that is the same on every machine, so that it may go into a file. It is no defence against forgery.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace lowering::detail {

class Digest {
 public:
  Digest& add(std::uint64_t word) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    state_ = (state_ ^ word) * odd;
    state_ ^= state_ >> 29U;
    return *this;
  }

  Digest& add(std::span<const std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
      add(word);
    }
    return add(bytes.size());
  }

  /// Of a list of numbers or letters.
  template <class Items>
  Digest& add_all(const Items& items) {
    return add(std::as_bytes(std::span(items.data(), items.size())));
  }

  std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace lowering::detail

// Verifies the CRC-32 of a stored zip entry from the reads that are made of it anyway, in whatever order they come.
//
// With LOWERING_WITH_LIBDEFLATE, and that library linked, this costs next to nothing. Boost's CRC needs no linking.
// Joining the sums of scattered reads takes zlib. Without that, what was not read in order is read again at the end.
#pragma once

#include <boost/crc.hpp>
#include <lowering/support/platform.hpp>
#include <lowering/weights/storage.hpp>
#include <map>
#include <mutex>
#include <string>

#ifdef LOWERING_WITH_LIBDEFLATE
#include <libdeflate.h>
#endif
#ifdef LOWERING_WITH_ZLIB
#include <zlib.h>
#endif

namespace lowering::detail {

#ifdef LOWERING_WITH_LIBDEFLATE
inline const bool offers_libdeflate = (platform.extend_crc = &libdeflate_crc32) != nullptr;
#endif

#ifdef LOWERING_WITH_ZLIB
inline std::uint32_t join_with_zlib(std::uint32_t first, std::uint32_t second, Int second_length) {
  return static_cast<std::uint32_t>(crc32_combine(first, second, static_cast<z_off_t>(second_length)));
}

inline const bool offers_crc_joining =
    sizeof(z_off_t) == sizeof(Int) && (platform.join_crcs = &join_with_zlib) != nullptr;
#endif

/// The checksum of what `crc` covers, followed by `bytes`.
inline std::uint32_t extended_crc(std::uint32_t crc, ByteSpan bytes) {
  if (platform.extend_crc != nullptr) return platform.extend_crc(crc, bytes.data(), bytes.size());
  std::uint32_t remainder = 0;  // Boost takes it with its bits in the other order
  for (unsigned bit = 0; bit < 32; ++bit) remainder |= (~crc >> bit & 1U) << (31 - bit);
  boost::crc_32_type sum(remainder);
  sum.process_bytes(bytes.data(), bytes.size());
  return sum.checksum();
}

/// A zip entry that checks its CRC as it is read. The read that completes a damaged entry throws.
class CheckedStorage final : public Storage {
 public:
  CheckedStorage(SharedStorage bytes, std::string name, std::uint32_t checksum)
      : bytes_(std::move(bytes)), name_(std::move(name)), checksum_(checksum) {}

  Int size() const override { return bytes_->size(); }
  std::uint64_t digest() const override {
    return Digest().add(checksum_).add(static_cast<std::uint64_t>(size())).value();
  }

  void verify() const override {
    constexpr Int block = 1 << 18;
    bytes_->verify();
    const std::lock_guard lock(mutex_);
    if (runs_.empty()) return;
    for (Int at = 0; at < size() && covered_ < size();) {
      const auto next = runs_.upper_bound(at);
      if (const Int covered_to = std::prev(next)->second.end; covered_to > at) {
        at = covered_to;
        continue;
      }
      const Bytes gap = bytes_->read(at, std::min(block, (next != runs_.end() ? next->first : size()) - at));
      absorb(at, gap);
      at += gap.length();
    }
    compare_if_whole();
  }

 private:
  /// A stretch that has been read. It is filed under its start.
  struct Run {
    Int end;
    std::uint32_t crc = 0;
  };

  /// Beyond that, scattered reads are left to verify().
  static constexpr std::size_t most_runs = 1 << 14;

  void read_checked(Int offset, Int count, std::byte* into) const override {
    bytes_->read(offset, count, into);
    const std::lock_guard lock(mutex_);
    absorb(offset, {into, static_cast<std::size_t>(count)});
    compare_if_whole();
  }

  void absorb(Int offset, ByteSpan bytes) const {
    const Int end = offset + std::ssize(bytes);
    if (covered_ < size()) runs_.emplace(0, Run{0});
    for (Int at = offset; at < end && covered_ < size();) {
      const auto next = runs_.upper_bound(at);
      Run* run = &std::prev(next)->second;
      if (run->end < at) {
        if (platform.join_crcs == nullptr || runs_.size() >= most_runs) return;
        run = &runs_.emplace(at, Run{at}).first->second;
      }
      if (run->end == at) {
        const Int count = (next != runs_.end() ? std::min(next->first, end) : end) - at;
        run->crc = extended_crc(run->crc, {bytes.data() + (at - offset), static_cast<std::size_t>(count)});
        run->end += count;
        covered_ += count;
      }
      at = run->end;
    }
  }

  void compare_if_whole() const {
    if (covered_ < size() || runs_.empty()) return;
    std::uint32_t crc = 0;
    for (const auto& [start, run] : runs_)
      crc = start == 0 ? run.crc : platform.join_crcs(crc, run.crc, run.end - start);
    if (crc != checksum_)
      fail_with<FileError>({"the entry ", name_, " is damaged: its checksum is wrong; copy or save the file again"});
    runs_.clear();
  }

  SharedStorage bytes_;
  std::string name_;
  std::uint32_t checksum_;
  mutable std::mutex mutex_;
  mutable std::map<Int, Run> runs_;  // empty until the first read, and once the checksum is found right
  mutable Int covered_ = 0;
};

}  // namespace lowering::detail

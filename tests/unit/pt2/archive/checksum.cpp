// Checksums from scattered reads.
#include <lowering/pt2/archive/checksum.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("A checksum is verified from reads in any order, and from none of the damaged part") {
  const std::string_view text = "123456789";
  constexpr std::uint32_t checksum = 0xcbf43926;  // the check value of CRC-32
  const auto stored = std::make_shared<MemoryStorage>(
      Bytes(std::as_bytes(std::span(text)).begin(), std::as_bytes(std::span(text)).end()));
  for (const bool is_damaged : {false, true}) {
    const detail::CheckedStorage entry(stored, "digits", checksum + (is_damaged ? 1 : 0));
    for (const auto& [offset, count] : {std::pair{6, 2}, {1, 3}, {2, 3}}) entry.read(offset, count);
    if (is_damaged) {
      CHECK_THROWS_AS(entry.verify(), FileError);
    } else {
      CHECK_NOTHROW(entry.verify());
    }
  }
}

}  // namespace
}  // namespace lowering

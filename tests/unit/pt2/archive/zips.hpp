// Zip files in memory, for the tests of the readers.
#pragma once

#include <lowering/pt2/archive/zip.hpp>

#include "../../support.hpp"

namespace lowering {

inline SharedStorage storage_of(std::string_view content) {
  const auto bytes = std::as_bytes(std::span(content));
  return std::make_shared<MemoryStorage>(Bytes(bytes.begin(), bytes.end()));
}

inline std::string content_of(const SharedStorage& storage) {
  const Bytes bytes = storage->read(0, storage->size());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string little_endian(std::size_t number, int bytes) {
  std::string digits;
  for (int i = 0; i < bytes; ++i, number /= 256) digits += static_cast<char>(number % 256);
  return digits;
}

struct ZipEntry {
  std::string name, content;
  std::size_t method = 0, flags = 0;
};

/// Contents are stored as they are, whatever method an entry claims.
inline std::string zip_of(const List<ZipEntry>& entries) {
  std::string files, directory;
  for (const auto& [name, content, method, flags] : entries) {
    const std::uint32_t crc = detail::extended_crc(0, std::as_bytes(std::span(content)));
    const std::string size = little_endian(content.size(), 4);
    const std::string shared = detail::text({little_endian(20, 2), little_endian(flags, 2), little_endian(method, 6),
                                             little_endian(crc, 4), size, size, little_endian(name.size(), 4)});
    directory += detail::text(
        {"PK\1\2", little_endian(20, 2), shared, little_endian(0, 10), little_endian(files.size(), 4), name});
    files += detail::text({"PK\3\4", shared, name, content});
  }
  const std::string count = little_endian(entries.size(), 2);
  return detail::text({files, directory, "PK\5\6", little_endian(0, 4), count, count,
                       little_endian(directory.size(), 4), little_endian(files.size(), 6)});
}

}  // namespace lowering

// Reads the files of a model's folder, which people download and edit by hand.
#pragma once

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <lowering/weights/file_storage.hpp>
#include <string>

namespace lowering::litertlm::detail {

inline std::string content_of(const std::filesystem::path& path) {
  const lowering::detail::FileStorage file(path);
  std::string content(static_cast<std::size_t>(file.size()), '\0');
  file.read(0, file.size(), reinterpret_cast<std::byte*>(content.data()));
  require(!content.starts_with("version https://git-lfs"),
          {path.string(), " is a Git LFS pointer; `git lfs pull` fetches the real file"});
  return content;
}

/// The file's text, which must be UTF-8, without a byte order mark.
inline std::string text_of(const std::filesystem::path& path) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string text = content_of(path);
  for (rapidjson::MemoryStream stream(text.data(), text.size()); stream.Tell() < text.size();) {
    const std::size_t at = stream.Tell();
    unsigned letter = 0;
    if (rapidjson::UTF8<>::Decode(stream, &letter) && letter != 0) continue;
    fail({path.string(), " is not text in UTF-8 at byte ", at, "; save it in that encoding"});
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

inline Bytes bytes_of(const std::string& content) {
  const ByteSpan bytes = std::as_bytes(std::span(content));
  return {bytes.begin(), bytes.end()};
}

}  // namespace lowering::litertlm::detail

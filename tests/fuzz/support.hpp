// What the libFuzzer targets share. Each lets only lowering::Error pass: any other end is a finding.
#pragma once

#include <functional>
#include <lowering/weights/lazy_tensor.hpp>

namespace lowering::fuzz {

inline SharedStorage storage_of(const std::uint8_t* data, std::size_t size) {
  const auto* bytes = reinterpret_cast<const std::byte*>(data);
  return std::make_shared<MemoryStorage>(Bytes(bytes, bytes + size));
}

/// A view that was accepted must be readable. One that repeats elements may be huge, so this reads the first blocks.
inline void read_some(const LazyTensor& tensor) {
  detail::Workspace workspace;
  detail::BlockReader reader = tensor.blocks(workspace);
  for (int block = 0; block < 3; ++block) reader.next();
}

inline int attempt(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a good end
  }
  return 0;
}

}  // namespace lowering::fuzz

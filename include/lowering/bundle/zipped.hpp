// Compresses a section of a bundle. That needs zlib: define LOWERING_WITH_ZLIB and link it.
#pragma once

#include <lowering/support/bytes.hpp>
#include <lowering/support/platform.hpp>
#include <lowering/support/require.hpp>

#ifdef LOWERING_WITH_ZLIB
#include <zlib.h>
#endif

namespace lowering::litertlm::detail {

#ifdef LOWERING_WITH_ZLIB

inline Bytes compress_with_zlib(const Bytes& plain) {
  uLongf size = compressBound(plain.size());
  Bytes packed = Bytes::of_length(static_cast<Int>(size));
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
               plain.size()) != Z_OK)
    throw std::bad_alloc();
  return packed.first(static_cast<Int>(size));
}

inline const bool offers_zlib = (lowering::detail::platform.compress = &compress_with_zlib) != nullptr;

#endif

/// The compressed section: its plain size in 64 bits, and then a zlib stream.
inline Bytes zipped(const Bytes& plain) {
  require(lowering::detail::platform.compress != nullptr,
          {"a bundle holds tokenizer.json compressed, and this build has no zlib"});
  Bytes size = Bytes::of_length(sizeof(Int));
  lowering::detail::store(size.data(), 0, plain.length());
  return size + lowering::detail::platform.compress(plain);
}

}  // namespace lowering::litertlm::detail

// Inflates the deflated entries of one archive. That needs zlib: define LOWERING_WITH_ZLIB and link it.
//
// The first few megabytes stay in memory and the rest goes to a temporary file, so memory does not grow with the model.
#pragma once

#include <lowering/support/callback.hpp>
#include <lowering/support/limits.hpp>
#include <lowering/support/platform.hpp>
#include <lowering/weights/file_storage.hpp>

#ifdef LOWERING_WITH_ZLIB
#include <zlib.h>
#endif

namespace lowering::detail {

struct Deflated {
  std::string name;
  SharedStorage packed;
  Int size, checksum;
};

#ifdef LOWERING_WITH_ZLIB

inline void inflate_with_zlib(const Deflated& entry, Callback<void(ByteSpan)> take) {
  constexpr Int block = 1 << 18;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ends_the_stream(&stream, &inflateEnd);
  Bytes input;
  Bytes output = Bytes::of_length(std::min(block, entry.size + 1));
  uLong checksum = 0;
  Int read = 0, written = 0;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.avail_in == 0) {
      input = entry.packed->read(read, std::min(block, entry.packed->size() - read));
      read += input.length();
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = static_cast<uInt>(input.size());
    }
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = static_cast<uInt>(output.size());
    status = inflate(&stream, Z_NO_FLUSH);
    const ByteSpan made(output.data(), output.size() - stream.avail_out);
    written += std::ssize(made);
    require((status == Z_OK || status == Z_STREAM_END) && written <= entry.size,
            {"the compressed entry ", entry.name, " is damaged"});
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(made.data()), static_cast<uInt>(made.size()));
    take(made);
  }
  require(written == entry.size && static_cast<Int>(checksum) == entry.checksum,
          {"the compressed entry ", entry.name, " is damaged"});
}

inline const bool offers_zlib = (platform.inflate = &inflate_with_zlib) != nullptr;

#endif

/// Hands the inflated bytes to `take` in order, and never more than the entry says that it has.
inline void inflate_entry(const Deflated& entry, Callback<void(ByteSpan)> take) {
  require(platform.inflate != nullptr,
          {entry.name, " is compressed, and this build has no zlib; zip it again without compression (zip -0)"});
  platform.inflate(entry, take);
}

class Inflater {
 public:
  explicit Inflater(Int archive_size) : limit_(limits::inflated_bytes + limits::inflation * archive_size) {}

  SharedStorage operator()(const Deflated& entry) {
    require(
        entry.size >= 0 && entry.size <= limit_ - total_,
        {entry.name, " claims to inflate to ", entry.size, " bytes, past the limit of ", limit_, " for this archive"});
    total_ += entry.size;
    return held_ + entry.size <= most_held ? into_memory(entry) : into_file(entry);
  }

 private:
  static constexpr Int most_held = 16 << 20;

  SharedStorage into_memory(const Deflated& entry) {
    held_ += entry.size;
    Bytes bytes;
    inflate_entry(entry, [&](ByteSpan part) { bytes.append(part.data(), std::ssize(part)); });
    return std::make_shared<MemoryStorage>(std::move(bytes));
  }

  SharedStorage into_file(const Deflated& entry) {
    if (!file_) file_ = std::make_shared<TemporaryStorage>();
    const Int start = file_->size();
    inflate_entry(entry, [&](ByteSpan part) { file_->append(part); });
    return std::make_shared<StoragePart>(file_, start, entry.size);
  }

  Int limit_;
  Int total_ = 0, held_ = 0;
  std::shared_ptr<TemporaryStorage> file_;
};

}  // namespace lowering::detail

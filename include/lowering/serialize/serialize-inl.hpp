// Places the blobs behind a FlatBuffer, and streams the file.
#pragma once

#include "serialize.hpp"
#include "weight_streamer.hpp"

namespace lowering::detail {

LOWERING_INLINE Ints place_blobs(Bytes& metadata, const List<wire::Writer::Patch>& patches, const Blobs& blobs,
                                 bool external) {
  constexpr Int alignment = 16, length_field = 4;
  Ints offsets;
  Int end = metadata.length();
  for (const LazyTensor& blob : blobs.all()) {
    offsets.push_back(ceil_quotient(end + length_field, alignment) * alignment);
    end = offsets.back() + blob.byte_size();
  }
  for (const auto& [from_end, blob] : patches) {
    const Int field = metadata.length() - from_end;
    external ? store(metadata.data() + field, 0, offsets[blob])
             : store(metadata.data() + field, 0, static_cast<std::uint32_t>(offsets[blob] - length_field - field));
  }
  return offsets + Ints{end};
}

LOWERING_INLINE void stream_file(const FileLayout& file, bool length_prefix, const Blobs& blobs, Sink& sink,
                                 const WriteOptions& options) {
  sink.open(file.bytes);
  sink.write(0, file.head);
  WeightStreamer(blobs, file.offsets, length_prefix, sink, options.progress).run(options.threads);
  blobs.verify_sources();
  sink.close();
}

}  // namespace lowering::detail

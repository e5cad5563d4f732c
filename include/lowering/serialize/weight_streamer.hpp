// Streams blobs to their places in the output, in memory that does not grow with the model.
#pragma once

#include <functional>
#include <mutex>

#include "../support/parallel.hpp"
#include "blobs.hpp"
#include "sink.hpp"

namespace lowering {

/// Told how many bytes of the weights are written, and how many there are. Called by one thread at a time.
using Progress = std::function<void(Int done, Int total)>;

namespace detail {

class WeightStreamer {
 public:
  /// With `length_prefix`, a blob's length goes into the four bytes before it, which makes it a FlatBuffer vector.
  WeightStreamer(const Blobs& blobs, Ints offsets, bool length_prefix, Sink& sink, Progress progress)
      : blobs_(&blobs.all()),
        offsets_(std::move(offsets)),
        length_prefix_(length_prefix),
        sink_(&sink),
        progress_(std::move(progress)) {
    for (const LazyTensor& blob : *blobs_) total_ += blob.byte_size();
  }

  /// A second thread reads and transforms while the first waits for its write.
  void run(Int threads) {
    constexpr Int worth_a_thread = 4 << 20;
    if (threads < 1 || total_ < worth_a_thread) threads = 1;
    auto workspaces = List<Workspace>::of_length(threads);
    in_parallel(blobs_->length(), threads, [&](Int index, Int worker) { stream(index, workspaces[worker]); });
  }

 private:
  void stream(Int index, Workspace& workspace) {
    const LazyTensor& blob = (*blobs_)[index];
    Int offset = offsets_[index];
    const auto length = static_cast<std::uint32_t>(blob.byte_size());
    if (length_prefix_) sink_->write(offset - 4, std::as_bytes(std::span(&length, 1)));
    BlockReader reader = blob.blocks(workspace);
    for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
      sink_->write(offset, block);
      offset += std::ssize(block);
      if (!progress_) continue;
      const std::lock_guard lock(mutex_);
      progress_(done_ += std::ssize(block), total_);
    }
  }

  const List<LazyTensor>* blobs_;
  Ints offsets_;
  bool length_prefix_;
  Sink* sink_;
  Progress progress_;

  std::mutex mutex_;
  Int done_ = 0, total_ = 0;
};

}  // namespace detail

}  // namespace lowering

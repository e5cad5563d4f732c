// Streams blobs to their places in the output, in memory that does not grow with the model.
#pragma once

#include <lowering/support/parallel.hpp>
#include <mutex>

#include "blobs.hpp"
#include "sink.hpp"

namespace lowering::detail {

/// Joins short stretches into one write, with zeros between them. They must come in order, and nothing else may lie
/// between them.
class JoinedWrites {
 public:
  static constexpr Int short_stretch = 1 << 14;

  explicit JoinedWrites(Sink& sink) : sink_(&sink) { pending_.reserve(10 * short_stretch); }

  void write(Int offset, ByteSpan bytes) {
    if (std::ssize(bytes) > short_stretch || offset - (start_ + pending_.length()) > short_stretch) flush();
    if (std::ssize(bytes) > short_stretch) return sink_->write(offset, bytes);
    if (pending_.empty()) start_ = offset;
    pending_.extend_to(offset - start_ + std::ssize(bytes));
    std::copy(bytes.begin(), bytes.end(), pending_.data() + (offset - start_));
    if (pending_.length() > 8 * short_stretch) flush();
  }

  void flush() {
    if (!pending_.empty()) sink_->write(start_, pending_);
    pending_.clear();
  }

 private:
  Sink* sink_;
  Int start_ = 0;
  Bytes pending_;
};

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
    constexpr Int worth_a_thread = 2 << 20;
    if (threads < 1 || total_ < worth_a_thread) threads = 1;
    auto workspaces = List<Workspace>::of_length(threads);
    const List<Ints> tasks = neighbours();
    Ints order = iota(tasks.length());  // the largest first, so that no thread is left alone with one at the end
    const auto rank = [&](Int task) { return std::pair(-(*blobs_)[tasks[task].back()].byte_size(), task); };
    if (threads > 1) std::sort(order.begin(), order.end(), [&](Int a, Int b) { return rank(a) < rank(b); });
    in_parallel(tasks.length(), threads, [&](Int task, Int worker) {
      JoinedWrites writes(*sink_);
      for (const Int index : tasks[order[task]]) stream(index, workspaces[worker], writes);
      writes.flush();
    });
  }

 private:
  /// Runs of blobs that follow each other in the file.
  List<Ints> neighbours() const {
    constexpr Int worth_a_task = 1 << 17;  // bytes
    Ints by_offset = iota(blobs_->length());
    std::sort(by_offset.begin(), by_offset.end(), [&](Int a, Int b) { return offsets_[a] < offsets_[b]; });
    List<Ints> runs;
    for (const Int index : by_offset) {
      if (runs.empty() || offsets_[index] - offsets_[runs.back()[0]] >= worth_a_task) runs.emplace_back();
      runs.back().push_back(index);
    }
    return runs;
  }

  void stream(Int index, Workspace& workspace, JoinedWrites& writes) {
    const LazyTensor& blob = (*blobs_)[index];
    Int offset = offsets_[index];
    const auto length = static_cast<std::uint32_t>(blob.byte_size());
    if (length_prefix_) writes.write(offset - 4, std::as_bytes(std::span(&length, 1)));
    BlockReader reader = blob.blocks(workspace);
    for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
      writes.write(offset, block);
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

}  // namespace lowering::detail

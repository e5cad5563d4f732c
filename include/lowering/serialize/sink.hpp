// Where a serialized model goes.
#pragma once

#include <algorithm>
#include <functional>
#include <lowering/support/files.hpp>

namespace lowering {

/// Told how many bytes of the weights are written, and how many there are. Called by one thread at a time.
using Progress = std::function<void(Int done, Int total)>;

/// Receives the bytes of a file.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// May be called before open(), with a guess at the size, for a sink that can get ready while the graph is lowered.
  virtual void expect(Int /*size*/) {}

  /// Called once, before any write, with the size of the whole. What is never written must read as zeros.
  virtual void open(Int size) = 0;

  /// Called for stretches that do not overlap, in any order, and from several threads at once.
  virtual void write(Int offset, ByteSpan bytes) = 0;

  /// Called last, and only if all went well.
  virtual void close() {}
};

/// Keeps the file in memory.
class MemorySink final : public Sink {
 public:
  void open(Int size) override { bytes_ = Bytes::of_length(size); }
  void write(Int offset, ByteSpan bytes) override { std::copy(bytes.begin(), bytes.end(), bytes_.begin() + offset); }

  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

/// The file appears whole or not at all, and an earlier one survives a failure. It never replaces a .pt2 or an .npz.
class FileSink final : public Sink {
 public:
  explicit FileSink(const std::filesystem::path& path) : file_(path) {}

  void expect(Int size) override { file_.warm_up(size); }
  void open(Int size) override { file_.allocate(size); }
  void write(Int offset, ByteSpan bytes) override { file_.write(offset, bytes); }
  void close() override { file_.commit(); }

 private:
  detail::PendingFile file_;
};

namespace detail {

/// Hands a file on, with further bytes behind it that may depend on where they start.
class TrailerSink final : public Sink {
 public:
  explicit TrailerSink(Sink& whole) : whole_(&whole) {}

  std::function<Bytes(Int start)> trailer_at;

  void open(Int size) override {
    if (trailer_at) trailer_ = trailer_at(size);
    whole_->open(size + trailer_.length());
    if (!trailer_.empty()) whole_->write(size, trailer_);
  }
  void write(Int offset, ByteSpan bytes) override { whole_->write(offset, bytes); }
  void close() override { whole_->close(); }

  Int trailer_bytes() const { return trailer_.length(); }

 private:
  Sink* whole_;
  Bytes trailer_;
};

}  // namespace detail

}  // namespace lowering

// Bytes that can be read at any offset.
#pragma once

#include <algorithm>
#include <lowering/support/bytes.hpp>
#include <lowering/support/digest.hpp>
#include <lowering/support/require.hpp>
#include <memory>
#include <utility>

namespace lowering {

/// A file, a part of one, or memory. Reading is safe from several threads.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  virtual Int size() const = 0;

  void read(Int offset, Int count, std::byte* into) const {
    check(offset, count);
    if (count > 0) read_checked(offset, count, into);
  }

  Bytes read(Int offset, Int count) const {
    check(offset, count);
    Bytes bytes = Bytes::of_length(count);
    read(offset, count, bytes.data());
    return bytes;
  }

  void check(Int offset, Int count) const {
    if (offset >= 0 && count >= 0 && offset <= size() - count) return;
    detail::fail_with<FileError>(
        {"the data is cut short: ", count, " bytes are wanted at offset ", offset, " of ", size()});
  }

  /// If it has a checksum and was read in part, this reads the rest. Throws a FileError if the bytes are damaged.
  virtual void verify() const {}

  /// A hash of the bytes. A storage that can give one without being read overrides this.
  virtual std::uint64_t digest() const {
    constexpr Int block = 1 << 18;
    detail::Digest digest;
    for (Int at = 0; at < size(); at += block) digest.add(read(at, std::min(block, size() - at)));
    return digest.value();
  }

 private:
  virtual void read_checked(Int offset, Int count, std::byte* into) const = 0;
};

/// Stored bytes, which stay open while any constant views them.
using SharedStorage = std::shared_ptr<const Storage>;

/// A storage that owns its bytes.
class MemoryStorage final : public Storage {
 public:
  explicit MemoryStorage(Bytes bytes) : bytes_(std::move(bytes)) {}
  Int size() const override { return bytes_.length(); }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    std::copy_n(bytes_.data() + offset, count, into);
  }

  Bytes bytes_;
};

namespace detail {

class StoragePart final : public Storage {
 public:
  StoragePart(SharedStorage whole, Int offset, Int size) : whole_(std::move(whole)), offset_(offset), size_(size) {
    whole_->check(offset, size);
  }
  Int size() const override { return size_; }
  void verify() const override { whole_->verify(); }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    whole_->read(offset_ + offset, count, into);
  }

  SharedStorage whole_;
  Int offset_, size_;
};

}  // namespace detail

}  // namespace lowering

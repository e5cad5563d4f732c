// Every call to the operating system. POSIX has a fast path; elsewhere, or with LOWERING_PORTABLE, streams do the job.
#pragma once

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <system_error>

#include "storage.hpp"

#if __has_include(<unistd.h>) && !defined(LOWERING_PORTABLE)
#include <fcntl.h>
#include <unistd.h>
#define LOWERING_DETAIL_POSIX
#else
#include <fstream>
#include <mutex>
#endif

namespace lowering::detail {

using Path = std::filesystem::path;

[[noreturn]] inline void fail_on_file(const char* action, const Path& path, int code = errno) {
  fail({"cannot ", action, " ", path.string(), ": ", std::generic_category().message(code)});
}

#ifdef LOWERING_DETAIL_POSIX

class File {
 public:
  File() = default;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(); }

  bool open(const Path& path) { return opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

  /// Where the system can, the file has no name until name() is called, so not even a kill leaves it behind.
  bool create(const Path& path) {
#ifdef O_TMPFILE
    unnamed_ = ::access("/proc/self/fd", X_OK) == 0 &&
               opened(::open(path.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
#endif
    return unnamed_ || opened(::open(path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  }

  bool name(const Path& path) const {
    const std::string self = "/proc/self/fd/" + std::to_string(descriptor_);
    return !unnamed_ || ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  /// Allocating up front is faster than growing, and finds a full disk before any work is done.
  bool allocate([[maybe_unused]] Int size) const {
#ifdef __linux__
    return ::fallocate(descriptor_, 0, 0, size) == 0 || (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
#else
    return true;
#endif
  }

  bool read(Int offset, Int count, std::byte* into) const {
    return transfer(count,
                    [&](Int done, std::size_t rest) { return ::pread(descriptor_, into + done, rest, offset + done); });
  }

  bool write(Int offset, Int count, const std::byte* from) const {
    return transfer(
        count, [&](Int done, std::size_t rest) { return ::pwrite(descriptor_, from + done, rest, offset + done); });
  }

  bool close() { return descriptor_ < 0 || ::close(std::exchange(descriptor_, -1)) == 0; }

 private:
  bool opened(int descriptor) {
    descriptor_ = descriptor;
    return descriptor >= 0;
  }

  template <class Call>
  static bool transfer(Int count, Call call) {
    for (Int done = 0; done < count;) {
      const Int moved = call(done, static_cast<std::size_t>(count - done));
      if (moved == 0) errno = EIO;
      if (moved <= 0 && errno != EINTR) return false;
      done += std::max<Int>(moved, 0);
    }
    return true;
  }

  int descriptor_ = -1;
  bool unnamed_ = false;
};

#else

class File {
 public:
  bool open(const Path& path) { return open(path, std::ios::in); }
  bool create(const Path& path) { return open(path, std::ios::in | std::ios::out | std::ios::trunc); }
  bool name(const Path&) const { return true; }
  bool allocate(Int) const { return true; }

  bool read(Int offset, Int count, std::byte* into) const {
    const std::lock_guard lock(mutex_);
    return stream_.seekg(offset).read(reinterpret_cast<char*>(into), count).good();
  }

  bool write(Int offset, Int count, const std::byte* from) const {
    const std::lock_guard lock(mutex_);
    return stream_.seekp(offset).write(reinterpret_cast<const char*>(from), count).good();
  }

  bool close() {
    if (stream_.is_open()) stream_.close();
    return stream_.good();
  }

 private:
  bool open(const Path& path, std::ios::openmode mode) {
    stream_.open(path, mode | std::ios::binary);
    return stream_.is_open();
  }

  mutable std::fstream stream_;
  mutable std::mutex mutex_;
};

#endif

class FileStorage final : public Storage {
 public:
  explicit FileStorage(Path path) : path_(std::move(path)) {
    std::error_code error;
    size_ = static_cast<Int>(std::filesystem::file_size(path_, error));
    if (error) fail_on_file("read", path_, error.value());
    if (!file_.open(path_)) fail_on_file("read", path_);
  }

  Int size() const override { return size_; }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    if (!file_.read(offset, count, into)) fail_on_file("read", path_);
  }

  Path path_;
  File file_;
  Int size_ = 0;
};

/// No two threads or processes have the same object at the same address at the same time.
inline Path temporary_path(const Path& folder, const void* owner) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  return folder / text({".lowering-", now, "-", std::hash<const void*>{}(owner) % 1'000'003, ".part"});
}

/// Bytes that are too many to hold in memory. They lie in the system's temporary folder until this is destroyed.
class TemporaryStorage final : public Storage {
 public:
  TemporaryStorage() {
    std::error_code error;
    folder_ = std::filesystem::temp_directory_path(error);
    if (error) fail_on_file("find", "the temporary folder", error.value());
    path_ = temporary_path(folder_, this);
    if (!file_.create(path_)) fail_on_file("write a temporary file in", folder_);
  }

  ~TemporaryStorage() override {
    file_.close();
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  Int size() const override { return size_; }

  void append(ByteSpan bytes) {
    if (!file_.write(size_, std::ssize(bytes), bytes.data())) fail_on_file("write a temporary file in", folder_);
    size_ += std::ssize(bytes);
  }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    if (!file_.read(offset, count, into)) fail_on_file("read a temporary file in", folder_);
  }

  Path folder_, path_;
  File file_;
  Int size_ = 0;
};

/// A file that appears at its path whole, on commit(), or not at all.
class PendingFile {
 public:
  explicit PendingFile(const Path& path) : shown_(path) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    require(!exists(status) || is_regular_file(status), {"cannot write ", path.string(), ": it is not a regular file"});
    path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    if (error) fail_on_file("write", shown_, error.value());
    temporary_ = temporary_path(path_.parent_path(), this);
    if (!file_.create(temporary_)) fail_on_file("write", shown_);
  }

  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  ~PendingFile() {
    file_.close();
    std::error_code ignored;
    std::filesystem::remove(temporary_, ignored);
  }

  void allocate(Int size) {
    if (!file_.allocate(size)) fail_on_file("write", shown_);
  }

  void write(Int offset, ByteSpan bytes) {
    if (!file_.write(offset, std::ssize(bytes), bytes.data())) fail_on_file("write", shown_);
  }

  void commit() {
    if (!file_.name(temporary_) || !file_.close()) fail_on_file("write", shown_);
    std::error_code error;
    std::filesystem::rename(temporary_, path_, error);
    if (error) fail_on_file("write", shown_, error.value());
  }

 private:
  Path shown_, path_, temporary_;
  File file_;
};

}  // namespace lowering::detail

#undef LOWERING_DETAIL_POSIX

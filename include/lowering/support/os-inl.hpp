// Files by POSIX calls, or else by standard streams.
#pragma once

#include <optional>

#include "interrupts.hpp"
#include "os.hpp"

#if __has_include(<unistd.h>) && !defined(_WIN32) && !defined(LOWERING_PORTABLE)
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#define LOWERING_DETAIL_POSIX
#else
#include <fstream>
#include <mutex>
#endif

namespace lowering::detail {

LOWERING_INLINE std::unique_ptr<File> new_file() { return platform.new_file(); }

template <class Kind>
std::unique_ptr<File> new_file_of() {
  return std::unique_ptr<File>(new Kind);
}

template <class Kind>
bool offer_files(bool is_fastest) noexcept {
  if (is_fastest || platform.new_file == nullptr) platform.new_file = &new_file_of<Kind>;
  return true;
}

#ifdef LOWERING_DETAIL_POSIX

class PosixFile final : public File {
 public:
  ~PosixFile() override { PosixFile::close(); }

  bool open(const Path& path) override { return opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

  /// Where the system can, the file has no name until name() is called, so not even a kill leaves it behind.
  bool create(const Path& path) override {
    leftover_.emplace(path.string());
#ifdef O_TMPFILE
    unnamed_ = ::access("/proc/self/fd", X_OK) == 0 &&
               opened(::open(path.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
#endif
    return unnamed_ || opened(::open(path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  }

  bool name(const Path& path) const override {
    const std::string self = "/proc/self/fd/" + std::to_string(descriptor_);
    return !unnamed_ || ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  bool set_permissions(const Path& /*path*/, std::filesystem::perms permissions) const override {
    return ::fchmod(descriptor_, static_cast<mode_t>(permissions)) == 0;
  }

  /// Allocating up front is faster than growing, and finds a full disk before any work is done.
  bool allocate([[maybe_unused]] Int size) const override {
#ifdef __linux__
    return ::fallocate(descriptor_, 0, 0, size) == 0 || (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
#else
    return true;
#endif
  }

  bool truncate(Int size) const override { return ::ftruncate(descriptor_, size) == 0; }

  bool can_spare(Int size) const override {
    rlimit limit{};
    return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(size) < limit.rlim_cur;
  }

  bool read(Int offset, Int count, std::byte* into) const override {
    return transfer(count,
                    [&](Int done, std::size_t rest) { return ::pread(descriptor_, into + done, rest, offset + done); });
  }

  bool write(Int offset, Int count, const std::byte* from) const override {
    return transfer(
        count, [&](Int done, std::size_t rest) { return ::pwrite(descriptor_, from + done, rest, offset + done); });
  }

  bool close() override { return descriptor_ < 0 || ::close(std::exchange(descriptor_, -1)) == 0; }

 private:
  /// A closed standard stream leaves its number free. A file that kept it would receive all that is printed there.
  bool opened(int descriptor) {
    const bool is_standard = descriptor >= 0 && descriptor <= STDERR_FILENO;
    descriptor_ = is_standard ? ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : descriptor;
    if (is_standard) ::close(descriptor);
    return descriptor_ >= 0;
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
  std::optional<RemovedOnInterrupt> leftover_;
};

inline const bool offers_posix_files = offer_files<PosixFile>(true);

#else

class StreamFile final : public File {
 public:
  bool open(const Path& path) override { return open(path, std::ios::in); }

  bool create(const Path& path) override {
    leftover_.emplace(path.string());
    return open(path, std::ios::in | std::ios::out | std::ios::trunc);
  }

  bool name(const Path&) const override { return true; }
  bool allocate(Int) const override { return true; }
  bool truncate(Int) const override { return false; }
  bool can_spare(Int) const override { return false; }

  bool set_permissions(const Path& path, std::filesystem::perms permissions) const override {
    std::error_code error;
    std::filesystem::permissions(path, permissions, error);
    return !error;
  }

  bool read(Int offset, Int count, std::byte* into) const override {
    const std::lock_guard lock(mutex_);
    return stream_.seekg(offset).read(reinterpret_cast<char*>(into), count).good();
  }

  bool write(Int offset, Int count, const std::byte* from) const override {
    const std::lock_guard lock(mutex_);
    return stream_.seekp(offset).write(reinterpret_cast<const char*>(from), count).good();
  }

  bool close() override {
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
  std::optional<RemovedOnInterrupt> leftover_;
};

inline const bool offers_stream_files = offer_files<StreamFile>(false);

#endif

}  // namespace lowering::detail

#undef LOWERING_DETAIL_POSIX

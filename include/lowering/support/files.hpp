// A file that appears whole or not at all.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "os.hpp"
#include "threads.hpp"

namespace lowering::detail {

/// A name for the unfinished file. It holds an address, which no other thread or process uses at the same time.
inline Path temporary_path(const Path& folder, const void* owner) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  return folder / text({".lowering-", now, "-", std::hash<const void*>{}(owner) % 1'000'003, ".part"});
}

/// Whether the path leads to a file that this process was handed open, as /dev/stdout does.
inline bool names_a_descriptor(Path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int link = 0; link < most_links; ++link) {
    if (std::filesystem::equivalent(path.parent_path(), "/dev/fd", error)) return true;
    const Path target = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return false;
}

inline bool starts_as_a_zip(const Path& path) {
  constexpr std::array mark{std::byte{'P'}, std::byte{'K'}, std::byte{3}, std::byte{4}};
  std::array<std::byte, mark.size()> start{};
  const std::unique_ptr<File> file = new_file();
  return file->open(path) && file->read(0, std::ssize(start), start.data()) && start == mark;
}

/// Programs, samples and checkpoints are zips, and nothing that the library writes is one. So an output that names one
/// is a slip, such as an option that took the next archive for its value.
inline void require_no_archive_at(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  require(
      path.extension() != ".pt2" && path.extension() != ".npz" && !starts_as_a_zip(path),
      {"cannot write ", path.string(), ": it would replace a .pt2, an .npz or another archive; choose another name"});
}

/// A file that appears at its path whole, on commit(), or not at all. It has the permissions of the one that it
/// replaces.
class PendingFile {
 public:
  explicit PendingFile(const Path& path) : shown_(path) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    require(!exists(status) || is_regular_file(status), {"cannot write ", path.string(), ": it is not a regular file"});
    require(!exists(status) || !names_a_descriptor(path) || std::filesystem::is_empty(path, error),
            {"cannot write ", path.string(), ": it would replace what is already in that file"});
    require_no_archive_at(path);
    path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    if (error) fail_on_file("write", shown_, error.value());
    temporary_ = temporary_path(path_.parent_path(), this);
    if (!file_->create(temporary_)) fail_on_file("write", shown_);
    // A file system without permissions fails here, and has none to keep.
    if (exists(status)) file_->set_permissions(temporary_, status.permissions() & std::filesystem::perms::all);
  }

  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  ~PendingFile() {
    stop_warming();
    file_->close();
    std::error_code ignored;
    std::filesystem::remove(temporary_, ignored);
  }

  /// Has another thread write zeros until allocate() is called. Writing over them takes less than half as long as
  /// writing new pages, which the system does for one thread at a time.
  void warm_up(Int guess) {
    constexpr Int least = 4 << 20, most = 64 << 20;
    if (guessed_ > 0 || guess < least || !file_->can_spare(guess)) return;
    guessed_ = std::min(guess, most);
    warmer_ = helper_thread([this] { write_zeros(); });
  }

  void allocate(Int size) {
    stop_warming();
    if (guessed_ > size && !file_->truncate(size)) fail_on_file("write", shown_);
    if (!file_->allocate(size)) fail_on_file("write", shown_);
  }

  void write(Int offset, ByteSpan bytes) {
    if (!file_->write(offset, std::ssize(bytes), bytes.data())) fail_on_file("write", shown_);
  }

  void commit() {
    if (!file_->name(temporary_) || !file_->close()) fail_on_file("write", shown_);
    std::error_code error;
    std::filesystem::rename(temporary_, path_, error);
    if (error) fail_on_file("write", shown_, error.value());
  }

 private:
  /// Writes zeros, and ignores a failure, which will show again when the real bytes are written.
  void write_zeros() const {
    constexpr Int block = 1 << 18;
    static std::array<std::byte, block> zeros;  // not const, which would put them into the program's file
    if (!file_->allocate(guessed_)) return;
    for (Int at = 0; at + block <= guessed_ && !is_warm_enough_ && file_->write(at, block, zeros.data());) at += block;
  }

  void stop_warming() {
    is_warm_enough_ = true;
    if (warmer_.joinable()) warmer_.join();
  }

  Path shown_, path_, temporary_;
  std::unique_ptr<File> file_ = new_file();
  Int guessed_ = 0;
  std::atomic<bool> is_warm_enough_ = false;
  std::thread warmer_;
};

}  // namespace lowering::detail

// Files as the library uses them: one to read, one for scratch, and one that appears whole or not at all.
#pragma once

#include <chrono>
#include <functional>

#include "os.hpp"

namespace lowering::detail {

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
    path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    if (error) fail_on_file("write", shown_, error.value());
    temporary_ = temporary_path(path_.parent_path(), this);
    if (!file_.create(temporary_)) fail_on_file("write", shown_);
    // A file system without permissions fails here, and has none to keep.
    if (exists(status)) file_.set_permissions(temporary_, status.permissions() & std::filesystem::perms::all);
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

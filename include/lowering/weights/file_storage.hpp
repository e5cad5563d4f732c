// Storage in a file: one to read, or one for scratch.
#pragma once

#include <lowering/support/files.hpp>

#include "storage.hpp"

namespace lowering::detail {

class FileStorage final : public Storage {
 public:
  explicit FileStorage(Path path) : path_(std::move(path)) {
    std::error_code error;
    size_ = static_cast<Int>(std::filesystem::file_size(path_, error));
    if (error) fail_on_file("read", path_, error.value());
    if (!file_->open(path_)) fail_on_file("read", path_);
  }

  Int size() const override { return size_; }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    if (!file_->read(offset, count, into)) fail_on_file("read", path_);
  }

  Path path_;
  std::unique_ptr<File> file_ = new_file();
  Int size_ = 0;
};

/// Bytes that are too many to hold in memory. They lie in the system's temporary folder until this is destroyed.
class TemporaryStorage final : public Storage {
 public:
  TemporaryStorage() {
    std::error_code error;
    folder_ = std::filesystem::temp_directory_path(error);
    if (error) fail_on_file("find", "the temporary folder", error.value());
    path_ = temporary_path(folder_, this);
    if (!file_->create(path_)) fail_on_file("write a temporary file in", folder_);
  }

  ~TemporaryStorage() override {
    file_->close();
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  Int size() const override { return size_; }

  void append(ByteSpan bytes) {
    if (!file_->write(size_, std::ssize(bytes), bytes.data())) fail_on_file("write a temporary file in", folder_);
    size_ += std::ssize(bytes);
  }

 private:
  void read_checked(Int offset, Int count, std::byte* into) const override {
    if (!file_->read(offset, count, into)) fail_on_file("read a temporary file in", folder_);
  }

  Path folder_, path_;
  std::unique_ptr<File> file_ = new_file();
  Int size_ = 0;
};

}  // namespace lowering::detail

// Where a report or a picture goes. A file is replaced whole. A stream, such as /dev/stdout, is added to.
#pragma once

#include <fstream>
#include <iostream>
#include <lowering/serialize/sink.hpp>
#include <optional>
#include <string>

namespace lowering {

/// A file or a stream that gets a report or a picture.
class TextOutput {
 public:
  /// The standard output.
  TextOutput() : path_("the standard output"), stream_(&std::cout) {}

  /// Fails at once if the path cannot be written.
  explicit TextOutput(const std::string& path) : path_(path) {
    std::error_code ignored;
    detail::require_no_archive_at(path);
    const bool is_descriptor = detail::names_a_descriptor(path);
    if (is_descriptor && std::filesystem::equivalent(path, "/dev/stdout", ignored)) {
      stream_ = &std::cout;  // a second handle would have a position of its own, and be written over
    } else if (is_descriptor && std::filesystem::equivalent(path, "/dev/stderr", ignored)) {
      stream_ = &std::cerr;
    } else if (is_descriptor || std::filesystem::is_other(path, ignored)) {
      opened_.open(path, std::ios::app);
      if (!opened_) detail::fail_on_file("write", path);
    } else {
      file_.emplace(path);
    }
  }

  void write(const std::string& content) {
    if (!file_) {
      if (!(*stream_ << content << std::flush)) detail::fail_on_file("write", path_);
      return;
    }
    file_->open(std::ssize(content));
    file_->write(0, std::as_bytes(std::span(content)));
    file_->close();
  }

 private:
  std::string path_;
  std::optional<FileSink> file_;
  std::ofstream opened_;
  std::ostream* stream_ = &opened_;
};

}  // namespace lowering

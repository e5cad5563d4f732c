// Every call to the operating system. POSIX has a fast path; elsewhere, or with LOWERING_PORTABLE, streams do the job.
#pragma once

#include <cerrno>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>

#include "bytes.hpp"
#include "interrupts.hpp"
#include "platform.hpp"
#include "require.hpp"

namespace lowering::detail {

using Path = std::filesystem::path;

[[noreturn]] inline void fail_on_file(const char* action, const Path& path, int code = errno) {
  fail_with<FileError>({"cannot ", action, " ", path.string(), ": ", std::generic_category().message(code)});
}

/// A call that fails returns false, and leaves the cause in errno.
class File {
 public:
  File() = default;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  virtual bool open(const Path& path) = 0;
  virtual bool create(const Path& path) = 0;
  virtual bool name(const Path& path) const = 0;
  virtual bool set_permissions(const Path& path, std::filesystem::perms permissions) const = 0;
  virtual bool allocate(Int size) const = 0;
  virtual bool truncate(Int size) const = 0;
  /// Whether writing that much on a guess is harmless. Past a limit on the size of files, it would end the process.
  virtual bool can_spare(Int size) const = 0;
  virtual bool read(Int offset, Int count, std::byte* into) const = 0;
  virtual bool write(Int offset, Int count, const std::byte* from) const = 0;
  virtual bool close() = 0;
};

std::unique_ptr<File> new_file();

}  // namespace lowering::detail

#ifndef LOWERING_COMPILED
#include "os-inl.hpp"
#endif

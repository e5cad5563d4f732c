// The standard streams, and what depends on whether a person is watching them: colour and progress.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#if __has_include(<unistd.h>)
#include <fcntl.h>
#include <unistd.h>
#endif

namespace lowering::detail::command {

/// So that no file gets the number of a closed stream, and with it what is printed. Writing to the stream still fails.
inline void reserve_standard_streams() {
#ifdef F_GETFD
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) static_cast<void>(open("/dev/null", O_RDONLY));  // it gets the lowest free number
  }
#endif
}

inline bool stderr_is_terminal() {
#if __has_include(<unistd.h>)
  return isatty(STDERR_FILENO) != 0;
#else
  return false;
#endif
}

inline void print_error(const std::string& message) {
  const char* no_color = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  const bool coloured = stderr_is_terminal() && (no_color == nullptr || *no_color == '\0');
  std::cerr << (coloured ? "\033[1;31merror:\033[0m " : "error: ") << message << '\n';
}

/// Appears only once a conversion has taken long enough to wonder about.
class ProgressLine {
 public:
  /// `as_lines` is for a program that reads the standard output.
  explicit ProgressLine(bool as_lines = false) : as_lines_(as_lines) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void clear() {
    if (shown_ >= 0 && !as_lines_) std::cerr << "\r\033[K";
    shown_ = -1;
  }

  void update(std::string_view stage, std::int64_t done, std::int64_t total) {
    const std::int64_t percent = done * 100 / total;
    if (percent == shown_ || std::chrono::steady_clock::now() - start_ < std::chrono::milliseconds(300)) return;
    shown_ = percent;
    std::ostream& out = as_lines_ ? std::cout : std::cerr;
    out << (as_lines_ ? "" : "\r") << stage << ": " << percent << (as_lines_ ? "%\n" : "%\033[K") << std::flush;
  }

 private:
  bool as_lines_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t shown_ = -1;
};

}  // namespace lowering::detail::command

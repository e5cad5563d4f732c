// Runs another program, with no shell in between.
#pragma once

#include "files.hpp"

#ifdef _WIN32
#include <process.h>
#elif __has_include(<spawn.h>)
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

extern "C" char**
    environ;  // NOLINT(readability-redundant-declaration, *-non-const-global-variables): not every system declares it
#endif

namespace lowering::detail {

/// A new folder that is removed with all in it.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    do {
      path_ = temporary_path(std::filesystem::temp_directory_path(), this);
    } while (!std::filesystem::create_directory(path_));
    std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  InterruptDelay delay_;
  std::filesystem::path path_;
};

struct ProcessOutcome {
  std::error_code start;  ///< why it could not be started
  bool succeeded = false;
};

inline List<char*> pointers_to(List<std::string>& words) {
  List<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

#ifdef _WIN32

/// Windows hands a program one line, which that splits at blanks outside quotes.
inline std::string quoted_for_windows(const std::string& word) {
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') quoted.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    quoted += letter;
  }
  return quoted.append(backslashes, '\\') + '"';
}

/// What it prints goes to the console.
inline ProcessOutcome run_process(List<std::string> command, const std::filesystem::path& /*log*/) {
  const std::string program = command[0];
  for (std::string& word : command) word = quoted_for_windows(word);
  const std::intptr_t status = _spawnvp(_P_WAIT, program.c_str(), pointers_to(command).data());
  return {status == -1 ? std::error_code(errno, std::generic_category()) : std::error_code(), status == 0};
}

#elif __has_include(<spawn.h>)

/// What it prints goes to `log`.
inline ProcessOutcome run_process(List<std::string> command, const std::filesystem::path& log) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, 1, 2);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command[0].c_str(), &files, nullptr, pointers_to(command).data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return {{failure, std::generic_category()}};
  interrupt_state.child = child;
  act_on_interrupt();  // one may have come before there was a child to end
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  interrupt_state.child = 0;
  return {{}, status == 0};
}

#else

inline ProcessOutcome run_process(const List<std::string>& /*command*/, const std::filesystem::path& /*log*/) {
  return {std::make_error_code(std::errc::function_not_supported)};
}

#endif

}  // namespace lowering::detail

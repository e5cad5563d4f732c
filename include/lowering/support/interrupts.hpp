// Leaves no temporary file behind when a signal ends the process.
//
// A handler may neither allocate nor lock, so all that it needs lies in atomics. It removes files itself. A folder
// cannot be listed there, so the end is put off until the folder's owner has removed it.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <memory>
#include <string>

namespace lowering {

namespace detail {

struct InterruptState {
  std::array<std::atomic<const char*>, 256> files{};
  std::atomic<int> folders = 0;
  std::atomic<int> child = 0;   ///< the program that is being waited for
  std::atomic<int> signal = 0;  ///< the one that has arrived
};

inline InterruptState interrupt_state;

inline void act_on_interrupt() {
  const int signal = interrupt_state.signal;
  if (signal == 0) return;
#ifdef SIGKILL
  if (const int child = interrupt_state.child; child != 0) ::kill(child, SIGKILL);
#endif
  if (interrupt_state.folders > 0) return;
  for (std::atomic<const char*>& file : interrupt_state.files) {
    if (const char* path = file.exchange(nullptr)) static_cast<void>(std::remove(path));
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

inline void on_interrupt(int signal) {
  interrupt_state.signal = signal;
  act_on_interrupt();
}

inline void handle_unless_ignored(int signal) {
  if (std::signal(signal, &on_interrupt) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
}

/// While this lives, an interrupt removes the file at the path.
class RemovedOnInterrupt {
 public:
  explicit RemovedOnInterrupt(const std::string& path) : path_(std::make_unique<std::string>(path)) {
    for (std::atomic<const char*>& slot : interrupt_state.files) {
      const char* vacant = nullptr;
      if (!slot.compare_exchange_strong(vacant, path_->c_str())) continue;
      slot_ = &slot;
      return;
    }
  }

  RemovedOnInterrupt(const RemovedOnInterrupt&) = delete;
  RemovedOnInterrupt& operator=(const RemovedOnInterrupt&) = delete;

  ~RemovedOnInterrupt() {
    const char* own = path_->c_str();
    const bool handler_reads_it = slot_ != nullptr && !slot_->compare_exchange_strong(own, nullptr);
    if (handler_reads_it) static_cast<void>(path_.release());  // NOLINT(bugprone-unused-return-value)
  }

 private:
  std::unique_ptr<std::string> path_;
  std::atomic<const char*>* slot_ = nullptr;
};

/// While this lives, an interrupt only ends the program that is being waited for. It ends the process afterwards.
class InterruptDelay {
 public:
  InterruptDelay() { ++interrupt_state.folders; }
  InterruptDelay(const InterruptDelay&) = delete;
  InterruptDelay& operator=(const InterruptDelay&) = delete;

  ~InterruptDelay() {
    --interrupt_state.folders;
    act_on_interrupt();
  }
};

}  // namespace detail

/// Has SIGINT, SIGTERM, SIGHUP and SIGPIPE remove the library's temporary files before they end the process.
inline void clean_up_on_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) detail::handle_unless_ignored(signal);
#if defined(SIGHUP) && defined(SIGPIPE)
  for (const int signal : {SIGHUP, SIGPIPE}) detail::handle_unless_ignored(signal);
#endif
}

}  // namespace lowering

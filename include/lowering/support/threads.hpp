// Starts threads that are to run beside their parent.
#pragma once

#include <thread>

#include "platform.hpp"

#if defined(__GLIBC__) && defined(_GNU_SOURCE) && !defined(LOWERING_PORTABLE)
#include <pthread.h>
#include <sched.h>
#define LOWERING_DETAIL_AFFINITY
#endif

namespace lowering::detail {

#ifdef LOWERING_DETAIL_AFFINITY

/// In a virtual machine, Linux lets a new thread wait on its parent's core for milliseconds while another core sleeps.
/// This moves it once, and leaves it free to run anywhere.
inline void nudge_to_another_core(std::thread& thread) {
  cpu_set_t allowed;
  const int own = ::sched_getcpu();
  if (own < 0 || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2) return;
  cpu_set_t others = allowed;
  CPU_CLR(static_cast<std::size_t>(own), &others);
  ::pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
  ::pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
}

inline const bool offers_nudge = (platform.move_to_another_core = &nudge_to_another_core) != nullptr;

#endif

/// Starts a thread. The result is not joinable if the system has no thread to give.
template <class Work>
std::thread helper_thread(Work work) {
  std::thread helper;
  try {
    helper = std::thread(work);
  } catch (const std::exception&) {
    return helper;
  }
  if (platform.move_to_another_core != nullptr) platform.move_to_another_core(helper);
  return helper;
}

}  // namespace lowering::detail

#undef LOWERING_DETAIL_AFFINITY

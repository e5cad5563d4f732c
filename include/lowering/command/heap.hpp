// Has glibc's heap ask the system for pages less often. In a virtual machine, each takes longer than a node does.
#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace lowering::detail::command {

#ifdef __GLIBC__
// NOLINTBEGIN(concurrency-mt-unsafe): these are called while there is one thread

/// By default it hands each large freed block back, and then pays for fresh pages.
inline void keep_freed_blocks_up_to(int bytes) {
  mallopt(M_MMAP_THRESHOLD, bytes);
  mallopt(M_TRIM_THRESHOLD, 8 * bytes);
}

/// Grows the heap by enough for a usual graph, which costs nothing until it is used, and asks for that in huge pages.
inline void reserve_huge_pages() {
  constexpr int reserve = 12 << 20, usual_growth = 1 << 20;
  char* const start = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, reserve);
  void* volatile beyond_the_end = std::malloc(usual_growth);  // NOLINT(*-no-malloc)
  std::free(beyond_the_end);                                  // NOLINT(*-no-malloc)
  madvise(start, static_cast<std::size_t>(static_cast<char*>(sbrk(0)) - start), MADV_HUGEPAGE);
  mallopt(M_TOP_PAD, usual_growth);
}

// NOLINTEND(concurrency-mt-unsafe)
#else

inline void keep_freed_blocks_up_to(int /*bytes*/) {}
inline void reserve_huge_pages() {}

#endif

}  // namespace lowering::detail::command

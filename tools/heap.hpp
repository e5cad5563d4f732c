// Sets up glibc's heap for one short conversion. The library leaves that to its host.
#pragma once

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#endif

namespace lowering::tool {

#ifdef __GLIBC__

// NOLINTBEGIN(concurrency-mt-unsafe, *-no-malloc): there is one thread so far

/// A large graph spends a third of its time on page faults and TLB misses. So the heap gets address space at once,
/// and all but the start of that may have huge pages. What is never touched costs nothing.
inline void reserve_huge_pages() {
  constexpr std::size_t reserved = 512 << 20, huge_page = 2 << 20, in_small_pages = 2 * huge_page;
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) != 0 || address_space.rlim_cur != RLIM_INFINITY) return;
  constexpr int usual_mappings = 65536;
  mallopt(M_MMAP_MAX, 0);
  char* const volatile block = static_cast<char*>(std::malloc(reserved));  // volatile, or the pair of calls is dropped
  mallopt(M_MMAP_MAX, usual_mappings);
  if (block == nullptr) return;
  const std::size_t skipped = in_small_pages - reinterpret_cast<std::uintptr_t>(block) % huge_page;
  madvise(block + skipped, reserved - 2 * in_small_pages, MADV_HUGEPAGE);
  mallopt(M_TRIM_THRESHOLD, 2 * reserved);
  std::free(block);
}

/// By default glibc hands each large freed block back to the system, and folding then pays for fresh pages each time.
inline void tune_heap() {
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
  reserve_huge_pages();
}

// NOLINTEND(concurrency-mt-unsafe, *-no-malloc)

#else

inline void tune_heap() {}

#endif

}  // namespace lowering::tool

// What a process does once, so that samples run fast in it.
#pragma once

#include <lowering/eval/float_matrix.hpp>

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include "math_kernels.hpp"

namespace lowering::tool {

inline void use_fastest_math_kernels() {
#if defined(LOWERING_KERNELS_FOR_X86)
  if (__builtin_cpu_supports("avx512dq")) return use_math_kernels(avx512_kernels());
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) use_math_kernels(avx2_kernels());
#elif defined(LOWERING_BASELINE_KERNELS)
  use_math_kernels(baseline_kernels());
#endif
}

/// Each sample makes and frees the same large tensors. glibc would hand their pages back to the system every time.
inline void keep_freed_memory() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);   // NOLINT(concurrency-mt-unsafe): there is one thread so far
  mallopt(M_TRIM_THRESHOLD, 256 << 20);  // NOLINT(concurrency-mt-unsafe)
#endif
}

}  // namespace lowering::tool

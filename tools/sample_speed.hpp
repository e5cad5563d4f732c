// Chooses the matrix kernels that samples run fastest with on this CPU.
#pragma once

#include <lowering/eval/float_matrix.hpp>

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

}  // namespace lowering::tool

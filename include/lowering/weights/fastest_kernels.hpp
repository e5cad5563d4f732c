// The float kernels for AVX2 and F16C, and the choice at run time between those and the portable ones.
//
// They call the compilers' builtins, since <immintrin.h> would cost every host a second to compile.
#pragma once

#include <lowering/support/platform.hpp>

#include "float_kernels.hpp"

namespace lowering::detail {

inline const FloatKernels& fastest_kernels() {
  return platform.float_kernels != nullptr ? *platform.float_kernels : portable::kernels;
}

// On Windows, g++ does not align the stack as AVX2 needs.
#if defined(__x86_64__) && !defined(_WIN32) && !defined(LOWERING_PORTABLE)

namespace avx2 {

using Float8 = float __attribute__((vector_size(32)));
using Int8 = int __attribute__((vector_size(32)));

template <class Lanes>
[[gnu::target("avx2")]] Lanes load8(const std::byte* bytes, Int index) {
  Lanes lanes;
  std::memcpy(&lanes, bytes + index * 4, sizeof lanes);
  return lanes;
}

[[gnu::target("avx2")]] inline void scale(std::byte* floats, Int count, float factor) {
  Int i = 0;
  for (; i + 8 <= count; i += 8) {
    const Float8 lanes = load8<Float8>(floats, i) * factor;
    std::memcpy(floats + i * 4, &lanes, sizeof lanes);
  }
  for (; i < count; ++i) store(floats, i, load<float>(floats, i) * factor);
}

[[gnu::target("avx2")]] inline float largest_magnitude(const std::byte* floats, Int count) {
  Int8 peaks{};
  Int i = 0;
  for (; i + 8 <= count; i += 8) {
    const Int8 magnitudes = load8<Int8>(floats, i) & 0x7fffffff;
    peaks = magnitudes > peaks ? magnitudes : peaks;
  }
  int peak = 0;
  for (int lane = 0; lane < 8; ++lane) peak = std::max<int>(peak, peaks[lane]);
  for (; i < count; ++i) peak = std::max(peak, load<int>(floats, i) & 0x7fffffff);
  return std::bit_cast<float>(peak);
}

[[gnu::target("avx2")]] inline Int8 nearest8(const std::byte* floats, Int index, float limit) {
  const Float8 bound = Float8{} + limit;
  const Float8 lanes = __builtin_ia32_minps256(load8<Float8>(floats, index), bound);
  return __builtin_ia32_cvtps2dq256(__builtin_ia32_maxps256(lanes, -bound));
}

[[gnu::target("avx2")]] inline void round_to_int8(const std::byte* floats, Int count, float limit, std::byte* to) {
  Int i = 0;
  for (; i + 32 <= count; i += 32) {
    const auto low = __builtin_ia32_packssdw256(nearest8(floats, i, limit), nearest8(floats, i + 8, limit));
    const auto high = __builtin_ia32_packssdw256(nearest8(floats, i + 16, limit), nearest8(floats, i + 24, limit));
    // Packing works within each half of a register, which leaves the groups of four out of order.
    const auto groups = __builtin_bit_cast(Int8, __builtin_ia32_packsswb256(low, high));
    const Int8 ordered = __builtin_shufflevector(groups, groups, 0, 4, 1, 5, 2, 6, 3, 7);
    std::memcpy(to + i, &ordered, sizeof ordered);
  }
  __builtin_ia32_vzeroupper();
  portable::round_to_int8(floats + i * 4, count - i, limit, to + i);
}

[[gnu::target("avx2,f16c")]] inline void round_to_float16(const std::byte* floats, Int count, std::byte* to) {
  constexpr int to_nearest = 0;
  Int i = 0;
  for (; i + 8 <= count; i += 8)
    store(to + i * 2, 0, __builtin_ia32_vcvtps2ph256(load8<Float8>(floats, i), to_nearest));
  __builtin_ia32_vzeroupper();
  portable::round_to_float16(floats + i * 4, count - i, to + i * 2);
}

[[gnu::target("avx2")]] inline void widen_bfloat16(const std::byte* halves, Int count, std::byte* to) {
  using Half8 = std::uint16_t __attribute__((vector_size(16)));
  Int i = 0;
  for (; i + 8 <= count; i += 8) {
    const Int8 bits = __builtin_convertvector(load<Half8>(halves + i * 2), Int8) << 16;
    std::memcpy(to + i * 4, &bits, sizeof bits);
  }
  __builtin_ia32_vzeroupper();
  portable::widen_bfloat16(halves + i * 2, count - i, to + i * 4);
}

inline constexpr FloatKernels kernels{&scale, &largest_magnitude, &round_to_int8, &round_to_float16, &widen_bfloat16};

/// Every CPU with AVX2 has F16C, which older compilers cannot ask about.
inline bool offer() noexcept {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2")) platform.float_kernels = &kernels;
  return true;
}

inline const bool is_offered = offer();

}  // namespace avx2

#endif

}  // namespace lowering::detail

// The loops that convert and quantize a block of floats, for any CPU.
//
// They use the vector extension that g++ and clang share, which becomes SSE or NEON without a build flag.
#pragma once

#include "elements.hpp"

namespace lowering::detail {

using Float4 = float __attribute__((vector_size(16)));
using Int4 = std::int32_t __attribute__((vector_size(16)));

inline Float4 load4(const std::byte* bytes, Int index) { return load<Float4>(bytes + index * 4); }
inline void store4(std::byte* bytes, Int index, Float4 lanes) { store(bytes + index * 4, 0, lanes); }

inline Int4 load_halves4(const std::byte* bytes, Int index) {
  using Half4 = std::uint16_t __attribute__((vector_size(8)));
  return __builtin_convertvector(load<Half4>(bytes + index * 2), Int4);
}

/// Adding it to a small float leaves the nearest integer in the low bits.
inline constexpr float rounder = 0x1.8p23F;

/// The loops that have a faster form on some CPUs. Every form gives the same bytes.
struct FloatKernels {
  void (*scale)(std::byte* floats, Int count, float factor);
  float (*largest_magnitude)(const std::byte* floats, Int count);  ///< NaN if any is
  void (*round_to_int8)(const std::byte* floats, Int count, float limit, std::byte* to);
  void (*round_to_float16)(const std::byte* floats, Int count, std::byte* to);
  void (*widen_bfloat16)(const std::byte* halves, Int count, std::byte* to);
};

namespace portable {

inline void scale(std::byte* floats, Int count, float factor) {
  Int i = 0;
  for (; i + 4 <= count; i += 4) store4(floats, i, load4(floats, i) * factor);
  for (; i < count; ++i) store(floats, i, load<float>(floats, i) * factor);
}

/// Without the sign, floats order as their bits do.
inline float largest_magnitude(const std::byte* floats, Int count) {
  Int4 peaks{};
  Int i = 0;
  for (; i + 4 <= count; i += 4) {
    const Int4 magnitudes = load<Int4>(floats + i * 4) & 0x7fffffff;
    peaks = magnitudes > peaks ? magnitudes : peaks;
  }
  std::int32_t peak = std::max({peaks[0], peaks[1], peaks[2], peaks[3]});
  for (; i < count; ++i) peak = std::max(peak, load<std::int32_t>(floats, i) & 0x7fffffff);
  return std::bit_cast<float>(peak);
}

/// For a float, or a vector of them.
template <class Floats>
Floats rounded_within(Floats numbers, Floats limit) {
  numbers = numbers < limit ? numbers : limit;
  return (numbers > -limit ? numbers : -limit) + rounder;
}

inline void round_to_int8(const std::byte* floats, Int count, float limit, std::byte* to) {
  using Char4 = std::int8_t __attribute__((vector_size(4)));
  Int i = 0;
  for (; i + 4 <= count; i += 4) {
    const Float4 lanes = rounded_within(load4(floats, i), Float4{} + limit);
    store(to + i, 0, __builtin_convertvector(std::bit_cast<Int4>(lanes), Char4));
  }
  for (; i < count; ++i)
    to[i] = static_cast<std::byte>(std::bit_cast<std::uint32_t>(rounded_within(load<float>(floats, i), limit)) & 0xffU);
}

inline void round_to_float16(const std::byte* floats, Int count, std::byte* to) {
  for (Int i = 0; i < count; ++i) store(to, i, to_float16(load<float>(floats, i)));
}

inline void widen_bfloat16(const std::byte* halves, Int count, std::byte* to) {
  Int i = 0;
  for (; i + 4 <= count; i += 4) store(to + i * 4, 0, load_halves4(halves, i) << 16);
  for (; i < count; ++i) store(to, i, from_bfloat16(load<std::uint16_t>(halves, i)));
}

inline constexpr FloatKernels kernels{&scale, &largest_magnitude, &round_to_int8, &round_to_float16, &widen_bfloat16};

}  // namespace portable

}  // namespace lowering::detail

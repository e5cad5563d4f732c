// Element types, PyTorch's promotion between them, and the 16-bit float encodings.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <lowering/support/ints.hpp>
#include <string>
#include <string_view>

namespace lowering {

/// Ordered by promotion: bool, then integers, then floats. Int4 exists only as the storage of quantized weights.
enum class DType : std::uint8_t { Bool, Int4, UInt8, Int8, Int16, Int32, Int64, Float16, BFloat16, Float32, Float64 };

/// The infinity of a double.
inline constexpr double infinity = std::numeric_limits<double>::infinity();

namespace detail {

struct DTypeFacts {
  std::string_view name;
  Int bits;
  double lowest, highest;
};

inline constexpr std::array<DTypeFacts, 11> dtype_facts{{
    {"bool", 8, 0, 1},
    {"int4", 4, -8, 7},
    {"uint8", 8, 0, 255},
    {"int8", 8, -128, 127},
    {"int16", 16, -32768, 32767},
    {"int32", 32, -2147483648.0, 2147483647},
    {"int64", 64, -0x1p63, 0x1.fffffffffffffp62},
    {"float16", 16, -65504, 65504},
    {"bfloat16", 16, -0x1.fep127, 0x1.fep127},
    {"float32", 32, -0x1.fffffep127, 0x1.fffffep127},
    {"float64", 64, std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max()},
}};
constexpr const DTypeFacts& facts(DType dtype) { return dtype_facts[static_cast<std::size_t>(dtype)]; }

inline float from_float16(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16U;
  const std::uint32_t shifted = (half & 0x7fffU) << 13U;
  if ((half & 0x7c00U) == 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | shifted);
  // The multiplication moves the exponent's bias, and normalises subnormals with it.
  return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(std::bit_cast<float>(shifted) * 0x1p112F));
}

/// Rounds to nearest, ties to even.
inline std::uint16_t to_float16(float number) {
  const std::uint32_t sign = (std::bit_cast<std::uint32_t>(number) >> 16U) & 0x8000U;
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(number) & 0x7fffffffU;
  std::uint32_t half = 0x7c00U;
  if (bits > 0x7f800000U) {
    half = 0x7e00U | ((bits >> 13U) & 0x3ffU);
  } else if (bits < 0x38800000U) {  // subnormal: adding one half leaves the rounded bits at the bottom
    half = std::bit_cast<std::uint32_t>(std::bit_cast<float>(bits) + 0.5F) - 0x3f000000U;
  } else if (bits < 0x47800000U) {
    half = (bits - 0x38000000U + 0xfffU + ((bits >> 13U) & 1U)) >> 13U;
  }
  return static_cast<std::uint16_t>(sign | half);
}

inline float from_bfloat16(std::uint16_t half) { return std::bit_cast<float>(std::uint32_t{half} << 16U); }

inline std::uint16_t to_bfloat16(float number) {
  if (std::isnan(number)) return 0x7fc0;
  const auto bits = std::bit_cast<std::uint32_t>(number);
  return static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
}

}  // namespace detail

/// The dtype's name, as messages and the graph text spell it.
inline std::string to_string(DType dtype) { return std::string(detail::facts(dtype).name); }
/// Whether it is a float of any width.
inline bool is_float(DType dtype) { return dtype >= DType::Float16; }
/// Whether it is an integer of any width. Bool is not.
inline bool is_integer(DType dtype) { return dtype != DType::Bool && !is_float(dtype); }
/// Whether it is Float16 or BFloat16.
inline bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }
/// How many bits one element takes in a file.
inline Int bits_of(DType dtype) { return detail::facts(dtype).bits; }
/// How many bytes that many elements take, rounded up.
inline Int bytes_of(DType dtype, Int count = 1) { return (detail::checked_mul(count, bits_of(dtype)) + 7) / 8; }

/// The lowest finite value.
inline double lowest_of(DType dtype) { return detail::facts(dtype).lowest; }
/// The largest finite value.
inline double highest_of(DType dtype) { return detail::facts(dtype).highest; }

/// The narrowest dtype that holds both, as torch.promote_types.
inline DType promote(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == DType::UInt8 && b == DType::Int8) return DType::Int16;
  if (a == DType::Float16 && b == DType::BFloat16) return DType::Float32;
  return b;
}

}  // namespace lowering

// Scales a block of elements, and converts it to and from float32.
#pragma once

#include "fastest_kernels.hpp"

namespace lowering::detail {

/// Multiplies `count` floats by `factors[0]`, `factors[stride]`, and so on.
inline void scale_row(std::byte* row, Int count, const float* factors, Int stride) {
  if (stride == 0) return fastest_kernels().scale(row, count, *factors);
  Int i = 0;
  for (; stride == 1 && i + 4 <= count; i += 4)
    store4(row, i, load4(row, i) * load4(reinterpret_cast<const std::byte*>(factors), i));
  for (; i < count; ++i) store(row, i, load<float>(row, i) * factors[i * stride]);
}

/// Four at a time, as from_float16 does one. Returns how many elements that was.
inline Int widen_float16(const std::byte* from, Int count, std::byte* to) {
  Int i = 0;
  for (; i + 4 <= count; i += 4) {
    const Int4 halves = load_halves4(from, i), shifted = (halves & 0x7fff) << 13;
    const auto finite = std::bit_cast<Int4>(std::bit_cast<Float4>(shifted) * 0x1p112F);
    const Int4 sign = (halves << 16) & INT32_MIN;
    store(to + i * 4, 0, sign | ((halves & 0x7c00) == 0x7c00 ? shifted | 0x7f800000 : finite));
  }
  return i;
}

/// The same for int8.
inline Int widen_bytes(const std::byte* from, Int count, std::byte* to) {
  using Byte4 = std::int8_t __attribute__((vector_size(4)));
  Int i = 0;
  for (; i + 4 <= count; i += 4)
    store4(to, i, __builtin_convertvector(__builtin_convertvector(load<Byte4>(from + i), Int4), Float4));
  return i;
}

inline void widen_to_float32(const std::byte* from, DType dtype, Int count, std::byte* to) {
  if (dtype == DType::BFloat16) {
    fastest_kernels().widen_bfloat16(from, count, to);
  } else if (is_float(dtype)) {
    for (Int i = dtype == DType::Float16 ? widen_float16(from, count, to) : 0; i < count; ++i)
      store(to, i, static_cast<float>(load_real(from, i, dtype)));
  } else {
    for (Int i = dtype == DType::Int8 ? widen_bytes(from, count, to) : 0; i < count; ++i)
      store(to, i, static_cast<float>(load_integer(from, i, dtype)));
  }
}

/// Bytes become nibbles in place, the low one first.
inline void pack_nibbles(std::byte* bytes, Int count) {
  using Pairs = std::uint16_t __attribute__((vector_size(16)));
  using Packed = std::uint8_t __attribute__((vector_size(8)));
  Int i = 0;
  for (; i + 16 <= count; i += 16) {
    const auto pairs = load<Pairs>(bytes + i);
    store(bytes + i / 2, 0, __builtin_convertvector((pairs & 0x0f) | ((pairs >> 4) & 0xf0), Packed));
  }
  for (; i < count; ++i) store_integer(bytes, i, DType::Int4, load<std::int8_t>(bytes, i));
}

/// To a narrower float, or to the nearest integer within the symmetric range of an integer dtype.
inline void narrow_from_float32(const std::byte* from, DType dtype, Int count, std::byte* to) {
  const double highest = highest_of(dtype);
  if (dtype == DType::Float16) {
    fastest_kernels().round_to_float16(from, count, to);
  } else if (dtype == DType::Int8 || dtype == DType::Int4) {
    fastest_kernels().round_to_int8(from, count, static_cast<float>(highest), to);
    if (dtype == DType::Int4) pack_nibbles(to, count);
  } else if (is_float(dtype)) {
    for (Int i = 0; i < count; ++i) store_real(to, i, dtype, load<float>(from, i));
  } else {
    for (Int i = 0; i < count; ++i)
      store_integer(to, i, dtype,
                    truncate(std::nearbyint(std::clamp<double>(load<float>(from, i), -highest, highest))));
  }
}

}  // namespace lowering::detail

// The elements of a tensor as a file holds them.
#pragma once

#include <lowering/types/tensor.hpp>

#include "storage.hpp"

namespace lowering {

namespace detail {

inline Int load_integer(const std::byte* bytes, Int i, DType dtype) {
  switch (dtype) {
    case DType::Int4: return wrap_to(dtype, load<std::uint8_t>(bytes, i / 2) >> (i % 2 * 4));
    case DType::Int8: return load<std::int8_t>(bytes, i);
    case DType::Int16: return load<std::int16_t>(bytes, i);
    case DType::Int32: return load<std::int32_t>(bytes, i);
    case DType::Int64: return load<Int>(bytes, i);
    default: return load<std::uint8_t>(bytes, i);
  }
}

inline double load_real(const std::byte* bytes, Int i, DType dtype) {
  switch (dtype) {
    case DType::Float16: return from_float16(load<std::uint16_t>(bytes, i));
    case DType::BFloat16: return from_bfloat16(load<std::uint16_t>(bytes, i));
    case DType::Float32: return load<float>(bytes, i);
    default: return load<double>(bytes, i);
  }
}

/// Int4 goes low nibble first, so its elements must be stored in order.
inline void store_integer(std::byte* bytes, Int i, DType dtype, Int value) {
  switch (dtype) {
    case DType::Int4: {
      const Int low = i % 2 == 0 ? 0 : load<std::uint8_t>(bytes, i / 2);
      return store(bytes, i / 2, static_cast<std::uint8_t>(low | (value & 0xf) << (i % 2 * 4)));
    }
    case DType::Int16: return store(bytes, i, static_cast<std::int16_t>(value));
    case DType::Int32: return store(bytes, i, static_cast<std::int32_t>(value));
    case DType::Int64: return store(bytes, i, value);
    default: return store(bytes, i, static_cast<std::uint8_t>(value));
  }
}

inline void store_real(std::byte* bytes, Int i, DType dtype, double value) {
  switch (dtype) {
    case DType::Float16: return store(bytes, i, to_float16(static_cast<float>(value)));
    case DType::BFloat16: return store(bytes, i, to_bfloat16(static_cast<float>(value)));
    case DType::Float32: return store(bytes, i, static_cast<float>(value));
    default: return store(bytes, i, value);
  }
}

/// Fills `count` elements of `tensor`, from `first` on, with elements of its dtype.
inline void unpack(const std::byte* bytes, Int first, Int count, Tensor& tensor) {
  const DType dtype = tensor.dtype();
  Int* const cells = tensor.cells() + first;
  if (dtype == DType::Float32) {
    for (Int i = 0; i < count; ++i) cells[i] = std::bit_cast<Int>(double{load<float>(bytes, i)});
  } else if (dtype == DType::Bool) {
    for (Int i = 0; i < count; ++i) cells[i] = Int{bytes[i] != std::byte{0}};
  } else if (is_float(dtype)) {
    for (Int i = 0; i < count; ++i) cells[i] = std::bit_cast<Int>(load_real(bytes, i, dtype));
  } else {
    for (Int i = 0; i < count; ++i) cells[i] = load_integer(bytes, i, dtype);
  }
}

/// As `dtype`, which holds the tensor's own.
inline Bytes to_bytes(const Tensor& tensor, DType dtype) {
  const Int count = tensor.count();
  Bytes bytes = Bytes::of_length(bytes_of(dtype, count));
  std::byte* const place = bytes.data();
  const Int* const cells = tensor.cells();
  if (dtype == DType::Float32) {
    for (Int i = 0; i < count; ++i) store(place, i, static_cast<float>(std::bit_cast<double>(cells[i])));
  } else if (bits_of(dtype) == 8) {
    for (Int i = 0; i < count; ++i) store(place, i, static_cast<std::uint8_t>(cells[i]));
  } else if (is_float(dtype)) {
    for (Int i = 0; i < count; ++i) store_real(place, i, dtype, tensor.real(i));
  } else {
    for (Int i = 0; i < count; ++i) store_integer(place, i, dtype, cells[i]);
  }
  return bytes;
}

}  // namespace detail

/// The elements as a file holds them.
inline Bytes to_bytes(const Tensor& tensor) { return detail::to_bytes(tensor, tensor.dtype()); }

}  // namespace lowering

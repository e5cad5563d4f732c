// A dense tensor in memory, as the interpreter sees it.
//
// Every element takes 64 bits, a double or an integer, and is rounded or wrapped to the dtype when it is set. So one
// evaluator serves all dtypes, and computes more precisely than any runtime that it is compared with.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "scalar.hpp"
#include "type.hpp"

namespace lowering {

namespace detail {

inline double round_to(DType dtype, double number) {
  if (dtype == DType::Float64) return number;
  const auto single = static_cast<float>(number);
  if (dtype == DType::Float32) return single;
  return dtype == DType::Float16 ? from_float16(to_float16(single)) : from_bfloat16(to_bfloat16(single));
}

inline Int wrap_to(DType dtype, Int number) {
  if (dtype == DType::Int64) return number;
  if (dtype == DType::Bool) return number != 0 ? 1 : 0;
  if (dtype == DType::UInt8) return number & 0xff;
  const Int spare = 64 - bits_of(dtype);
  return (number << spare) >> spare;
}

/// Where each element of a strided view lies, in row-major order.
inline Ints strided_offsets(const Ints& sizes, const Ints& strides, Int first = 0) {
  const Int count = product(sizes);
  require(count <= limits::memory_elements, {"a tensor of shape ", sizes, " is too large to hold in memory"});
  if (count == 0) return {};
  Ints offsets = Ints::filled(count, first);
  Int done = 1;
  for (Int axis = sizes.length() - 1; axis >= 0; --axis) {
    for (Int i = done; i < done * sizes[axis]; ++i) offsets[i] = offsets[i - done] + strides[axis];
    done *= sizes[axis];
  }
  return offsets;
}

/// The strides that read a view of `sizes` as if it were broadcast to `rank` axes.
inline Ints broadcast_strides(const Ints& sizes, Ints strides, Int rank) {
  for (Int axis = 0; axis < sizes.length(); ++axis) {
    if (sizes[axis] == 1) strides[axis] = 0;
  }
  return Ints::filled(rank - sizes.length(), 0) + strides;
}

}  // namespace detail

/// A dense array in memory, as the interpreter computes with it.
class Tensor {
 public:
  Tensor() : Tensor(DType::Float32, {}) {}

  /// A tensor of zeros.
  Tensor(DType dtype, Ints shape) : dtype_(dtype), shape_(std::move(shape)) {
    const Int count = product(shape_);
    require(count >= 0 && count <= limits::memory_elements,
            {"a tensor of shape ", shape_, " is past the limit of ", limits::memory_elements, " elements in memory"});
    cells_.extend_to(count);
  }

  Tensor(DType dtype, Ints shape, const Reals& values) : Tensor(dtype, std::move(shape)) {
    require(values.length() == count(), {"shape ", shape_, " does not hold ", values.length(), " values"});
    for (Int i = 0; i < count(); ++i) set_real(i, values[i]);
  }

  static Tensor of_integers(const Ints& values, DType dtype = DType::Int64) {
    Tensor tensor(dtype, {values.length()});
    for (Int i = 0; i < values.length(); ++i) tensor.set_integer(i, values[i]);
    return tensor;
  }

  static Tensor of_scalar(const Scalar& value, DType dtype) {
    Tensor tensor(dtype, {});
    tensor.set(0, value);
    return tensor;
  }

  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  Ints strides() const { return detail::contiguous_strides(shape_); }
  Int rank() const { return shape_.length(); }
  Int count() const { return cells_.length(); }
  Type type() const { return {dtype_, to_shape(shape_)}; }

  double real(Int i) const {
    return is_float(dtype_) ? std::bit_cast<double>(cells_[i]) : static_cast<double>(cells_[i]);
  }
  Int integer(Int i) const { return is_float(dtype_) ? detail::truncate(real(i)) : cells_[i]; }
  Scalar at(Int i) const { return is_float(dtype_) ? Scalar(real(i)) : Scalar(integer(i)); }

  void set_real(Int i, double value) {
    dtype_ == DType::Float32 ? set_exact(i, static_cast<float>(value)) : set_converted(i, value);
  }
  void set_integer(Int i, Int value) {
    if (is_float(dtype_)) return set_converted(i, static_cast<double>(value));
    cells_[i] = detail::wrap_to(dtype_, value);
  }
  void set(Int i, const Scalar& value) {
    is_float(value.dtype()) ? set_real(i, value.real()) : set_integer(i, value.integer());
  }

  /// The elements' bits, for loops that must not ask for the dtype each time: doubles for a float dtype.
  Int* cells() { return cells_.data(); }
  const Int* cells() const { return cells_.data(); }

  /// Copies one element of a tensor of the same dtype.
  void copy(Int i, const Tensor& from, Int j) { cells_[i] = from.cells_[j]; }

  Reals reals() const {
    Reals values = Reals::filled(count(), 0);
    for (Int i = 0; i < count(); ++i) values[i] = real(i);
    return values;
  }

  Tensor reshaped(Ints shape) const {
    require(product(shape) == count(), {"cannot view ", shape_, " as ", shape});
    Tensor viewed = *this;
    viewed.shape_ = std::move(shape);
    return viewed;
  }

  Tensor strided(const Ints& shape, const Ints& strides, Int first = 0) const {
    Tensor taken(dtype_, shape);
    if (taken.count() == 0) return taken;
    const Int length = shape.empty() ? 1 : shape.back(), stride = shape.empty() ? 0 : strides[shape.length() - 1];
    Int* place = taken.cells_.data();
    for (const Int row :
         detail::strided_offsets(shape.empty() ? shape : shape.dropping(shape.length() - 1), strides, first)) {
      const Int* const from = cells_.data() + row;
      for (Int i = 0; i < length; ++i) *place++ = from[i * stride];
    }
    return taken;
  }

  Tensor permuted(const Ints& order) const { return strided(shape_.picked(order), strides().picked(order)); }

  Tensor expanded(const Ints& shape) const {
    return shape == shape_ ? *this : strided(shape, detail::broadcast_strides(shape_, strides(), shape.length()));
  }

  Tensor cast(DType dtype) const {
    Tensor converted(dtype, shape_);
    for (Int i = 0; i < count(); ++i) {
      is_float(dtype_) ? converted.set_real(i, real(i)) : converted.set_integer(i, integer(i));
    }
    return converted;
  }

  /// Compares bit for bit, so a NaN equals itself.
  bool operator==(const Tensor&) const = default;

 private:
  void set_exact(Int i, double value) { cells_[i] = std::bit_cast<Int>(value); }

  [[gnu::noinline]] void set_converted(Int i, double value) {
    if (is_float(dtype_)) return set_exact(i, detail::round_to(dtype_, value));
    cells_[i] = dtype_ == DType::Bool ? Int{value != 0} : detail::wrap_to(dtype_, detail::truncate(value));
  }

  DType dtype_;
  Ints shape_;
  Ints cells_;
};

/// The inputs or the results of a run.
using Tensors = List<Tensor>;

[[gnu::cold]] inline std::string to_string(const Tensor& tensor) {
  constexpr Int shown = 8;
  List<Scalar> values;
  for (Int i = 0; i < std::min(tensor.count(), shown); ++i) values.push_back(tensor.at(i));
  return detail::text({tensor.type(), "{", detail::join(values), tensor.count() > shown ? ", ...}" : "}"});
}

}  // namespace lowering

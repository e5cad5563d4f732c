// A Python number as an argument: a bool, an integer (perhaps a symbolic size) or a float.
#pragma once

#include <concepts>
#include <string>
#include <utility>

#include "size.hpp"

namespace lowering {

namespace detail {

/// Truncates toward zero, saturating where C++ would be undefined.
inline Int truncate(double number) {
  if (std::isnan(number)) return 0;
  if (number >= 0x1p63) return std::numeric_limits<Int>::max();
  return static_cast<Int>(std::max(number, -0x1p63));
}

}  // namespace detail

/// One number of any dtype, or a dynamic size that serves as one.
class Scalar {
 public:
  Scalar() = default;
  Scalar(Size size) : integer_(std::move(size)) {}
  Scalar(double number) : dtype_(DType::Float32), real_(number) {}
  template <std::integral Number>
  Scalar(Number number)
      : dtype_(std::same_as<Number, bool> ? DType::Bool : DType::Int64), integer_(static_cast<Int>(number)) {}

  /// The dtype that PyTorch gives a tensor made from this number.
  DType dtype() const { return dtype_; }
  bool is_fixed() const { return integer_.is_fixed(); }
  double real() const { return is_float(dtype_) ? real_ : static_cast<double>(integer_.fixed()); }
  Int integer() const { return size().fixed(); }
  Size size() const { return is_float(dtype_) ? Size(detail::truncate(real_)) : integer_; }

  /// Whether it has this value, whatever its kind.
  bool is(double number) const { return is_fixed() && real() == number; }

  bool operator==(const Scalar&) const = default;

 private:
  DType dtype_ = DType::Int64;
  Size integer_;
  double real_ = 0;
};

inline std::string to_string(const Scalar& scalar) {
  return is_float(scalar.dtype()) ? detail::spell(scalar.real()) : to_string(scalar.size());
}

}  // namespace lowering

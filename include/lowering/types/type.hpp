// The type of a value: a dtype, a shape and perhaps quantization.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "size.hpp"

namespace lowering {

/// The size of each axis.
using Shape = List<Size>;

/// Numbers as sizes.
inline Shape to_shape(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

/// Whether no size is symbolic.
inline bool is_fixed(const Shape& shape) {
  return std::all_of(shape.begin(), shape.end(), [](const Size& size) { return size.is_fixed(); });
}

/// The shape as numbers. Throws if a size is symbolic, which makes a rule decline.
inline Ints fixed(const Shape& shape) {
  Ints sizes;
  for (const Size& size : shape) sizes.push_back(size.fixed());
  return sizes;
}

/// See Size::in_example().
inline Ints example_sizes(const Shape& shape) {
  Ints sizes;
  for (const Size& size : shape) sizes.push_back(size.in_example());
  return sizes;
}

/// The product of its sizes.
inline Size element_count(const Shape& shape) {
  Size count = 1;
  for (const Size& size : shape) count = count * size;
  return count;
}

inline bool provably_equal(const Shape& a, const Shape& b) { return a == b; }

inline bool equal_in_example(const Shape& a, const Shape& b) { return a == b || example_sizes(a) == example_sizes(b); }

/// `shape` with leading ones, up to `rank`.
inline Shape with_rank(const Shape& shape, Int rank) { return Shape::filled(rank - shape.length(), 1) + shape; }

/// The shape that two shapes broadcast to, by NumPy's rule. Throws if they do not fit.
inline Shape broadcast(const Shape& a, const Shape& b) {
  if (a.length() < b.length()) return broadcast(b, a);
  Shape both = a;
  for (Int axis = 0; axis < b.length(); ++axis) {
    Size& size = both[axis + a.length() - b.length()];
    if (size == 1) size = b[axis];
    require(b[axis] == 1 || equal_in_example(size, b[axis]), {"shapes ", a, " and ", b, " do not broadcast"});
    if (b[axis] != 1 && b[axis].is_fixed()) size = b[axis];  // the other one may turn out to be 1
  }
  return both;
}

/// real = scale * (stored - zero_point), with one pair for the tensor, for each index of an axis, or for each block.
struct Quantization {
  DType storage = DType::Int8;
  Reals scales = {};
  Ints zero_points = {};
  Int axis = 0;        ///< along which the scales change, if there are several
  Int block_size = 1;  ///< how many neighbours along that axis share a scale

  bool per_tensor() const { return scales.size() == 1; }
  bool operator==(const Quantization&) const = default;
};

/// The scales of a tensor, or null if it is not quantized.
using SharedQuantization = std::shared_ptr<const Quantization>;

/// Wraps a quantization so that many types can hold it without a copy.
inline SharedQuantization share(Quantization quantization) {
  return std::make_shared<const Quantization>(std::move(quantization));
}

/// Compares two quantizations by value. Two that are absent are the same.
inline bool same_quantization(const SharedQuantization& a, const SharedQuantization& b) {
  return a == b || (a && b && *a == *b);
}

inline std::string to_string(const Quantization& q) {
  if (q.per_tensor()) return detail::text({q.storage, " scale ", q.scales[0], " zero ", q.zero_points[0]});
  return detail::text({q.storage, " with ", q.scales.size(), " scales along axis ", q.axis});
}

/// A quantized type keeps the float dtype that it stands for, so that shape rules and evaluators need not know.
struct Type {
  DType dtype = DType::Float32;
  Shape shape = {};
  SharedQuantization quantization = {};

  Int rank() const { return shape.length(); }
  DType storage() const { return quantization ? quantization->storage : dtype; }

  friend bool operator==(const Type& a, const Type& b) {
    return a.dtype == b.dtype && a.shape == b.shape && same_quantization(a.quantization, b.quantization);
  }
};

template <>
inline constexpr Int detail::kept_inline<Type> = 1;

/// The types of a node's results.
using Types = List<Type>;

inline bool equal_in_example(const Type& a, const Type& b) {
  return a.dtype == b.dtype && equal_in_example(a.shape, b.shape);
}

inline std::string to_string(const Type& type) {
  const std::string plain = detail::text({type.dtype, type.shape});
  return type.quantization ? detail::text({plain, "{", *type.quantization, "}"}) : plain;
}

/// Binds the symbol of `size`, if it is a linear function of one, so that the size comes to `value`.
inline void bind_symbol(const Size& size, Int value, Bindings& bindings) {
  const List<detail::Term> terms = size.terms();
  if (terms.size() != 1 || terms[0].factors.size() != 1) return;
  if (terms[0].factors[0]->kind != detail::Atom::Kind::Symbol) return;
  bindings.emplace(terms[0].key, detail::floor_quotient((Size(value) - size.offset()).fixed(), terms[0].coefficient));
}

}  // namespace lowering

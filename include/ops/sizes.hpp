// Ops that turn sizes into tensors, and the variants of other ops that read their sizes from a tensor.
#pragma once

#include "binary.hpp"

namespace lowering {

/// A size, and the dtype to give it.
struct SizeValueArgs {
  Size size;
  DType dtype = DType::Int32;
};

/// A size as a tensor of rank 0.
struct SizeValue {
  using Args = SizeValueArgs;

  static Type infer(const Args& args) { return {args.dtype, {}}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Tensor::of_scalar(e.size(args.size), args.dtype);
  }
};

/// How many numbers to count, from 0.
struct ArangeArgs {
  Size end;
};

/// 0, 1, ..., end - 1, in int32.
struct Arange {
  using Args = ArangeArgs;

  static Type infer(const Args& args) { return {DType::Int32, {args.end}}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Tensor::of_integers(iota(e.size(args.end)), DType::Int32);
  }
};

/// The shape of its operand, in int32.
struct ShapeOf {
  using Args = UnaryArgs;

  static Type infer(const Args& args) { return {DType::Int32, {args.self.rank()}}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Tensor::of_integers(e[args.self].shape(), DType::Int32);
  }
};

/// `sizes` holds at run time what `size` says in symbols.
struct ResizedArgs {
  Value self, sizes;
  Shape size;
};

namespace detail {

inline Ints integers_of(const Tensor& tensor) {
  Ints numbers = Ints::filled(tensor.count(), 0);
  for (Int i = 0; i < tensor.count(); ++i) numbers[i] = tensor.integer(i);
  return numbers;
}

}  // namespace detail

/// Reshape, to sizes that a tensor holds.
struct DynamicReshape {
  using Args = ResizedArgs;

  static Type infer(const Args& args) { return Reshape::infer({args.self, args.size}); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return e[args.self].reshaped(detail::integers_of(e[args.sizes]));
  }
};

/// Expand, to sizes that a tensor holds.
struct DynamicExpand {
  using Args = ResizedArgs;

  static Type infer(const Args& args) { return Expand::infer({args.self, args.size}); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return e[args.self].expanded(detail::integers_of(e[args.sizes]));
  }
};

/// A tensor, the tensors that hold its bounds, and the shape that those give.
struct DynamicSliceArgs {
  Value self, starts, ends;
  Ints steps;
  Shape size;
};

/// Slice, between bounds that tensors hold. It is empty where a start lies past its end.
struct DynamicSlice {
  using Args = DynamicSliceArgs;

  static Type infer(const Args& args) { return {args.self.dtype(), args.size}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Shape starts = to_shape(detail::integers_of(e[args.starts]));
    for (Int axis = 0; axis < starts.length(); ++axis) {
      starts[axis] = min(starts[axis], e[args.ends].integer(axis));
      const Size size = ceil_div(e[args.ends].integer(axis) - starts[axis], args.steps[axis]);
      require(size == e.size(args.size[axis]), {"a slice's bounds disagree with its size"});
    }
    return Slice::evaluate({args.self, starts, args.size, args.steps}, e);
  }
};

/// A tensor that holds the end, and the same number as a size.
struct DynamicArangeArgs {
  Value end;
  Size size;
};

/// Arange, up to an end that a tensor holds.
struct DynamicArange {
  using Args = DynamicArangeArgs;

  static Type infer(const Args& args) { return {DType::Int32, {args.size}}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Tensor::of_integers(iota(e[args.end].integer(0)), DType::Int32);
  }
};

/// The ops that turn a size into a tensor.
using SizeOps = Set<SizeValue, Arange>;
/// The ops that read sizes at run time, or take them from tensors.
using DynamicOps = Set<ShapeOf, DynamicReshape, DynamicExpand, DynamicSlice, DynamicArange>;

/// A number or a size as a tensor of rank 0.
inline Value number(Builder<SizeValue> b, const Scalar& value, DType dtype) {
  return value.is_fixed() ? b.scalar(value, dtype) : b.make<SizeValue>({value.size(), dtype});
}

/// A tensor or a number as a tensor of `dtype`.
inline Value as_tensor(Builder<Set<SizeValue, Cast>> b, const Operand& x, DType dtype) {
  return x.is_tensor() ? cast(b, x.tensor(), dtype) : number(b, x.number(), dtype);
}

/// Throws if an index table or a mask of this many elements would be unreasonable.
inline void require_small_table(const Size& elements) {
  require(elements.in_example() <= limits::table_elements,
          {"it would need a table of ", elements, " elements, and the limit is ", limits::table_elements});
}

/// A constant if `end` is fixed.
inline Value arange(Builder<Arange> b, const Size& end) {
  if (!end.is_fixed()) return b.make<Arange>({end});
  require_small_table(end);
  return b.integers(iota(end.fixed()));
}

/// Each element's index along `axis`, shaped to broadcast against `shape`.
inline Value positions(Builder<Set<Arange, Reshape>> b, const Shape& shape, Int axis) {
  return along_axis(b, arange(b, shape[axis]), axis, shape.length());
}

/// Sizes as a vector of int32.
inline Value size_vector(Builder<Set<SizeValue, Cat, Reshape>> b, const Shape& sizes) {
  if (is_fixed(sizes)) return b.integers(fixed(sizes));
  Values each;
  for (const Size& size : sizes) each.push_back(number(b, size, DType::Int32));
  return stack(b, each, 0);
}

}  // namespace lowering

// Ops that rearrange elements without computing any.
#pragma once

#include <lowering/ir/builder.hpp>

namespace lowering {

namespace detail {

/// Writes `part` into `whole`, starting at `starts`.
inline void paste(Tensor& whole, const Tensor& part, const Ints& starts) {
  if (part.count() == 0) return;
  const Int length = part.rank() > 0 ? part.shape().back() : 1;
  const Int* row = part.cells();
  for (const Int offset : strided_offsets(part.shape().first(std::max<Int>(part.rank() - 1, 0)), whole.strides(),
                                          dot(starts, whole.strides()))) {
    require(offset >= 0 && offset + length <= whole.count(),
            {"a part of ", part.shape(), " does not fit ", whole.shape()});
    std::copy_n(row, length, whole.cells() + offset);
    row += length;
  }
}

inline void require_same_dtype(Value a, Value b) {
  require(a.dtype() == b.dtype(), {"its operands must have one dtype, not ", a.dtype(), " and ", b.dtype()});
}

inline void require_float(Value x) { require(is_float(x.dtype()), {"it takes floats, not ", x.dtype()}); }

inline void require_rank(Value x, Int lowest, Int highest) {
  require(x.rank() >= lowest && x.rank() <= highest, {"it takes rank ", lowest, " to ", highest, ", not ", x.type()});
}

inline void require_shape(const OptionalValue& x, const Shape& shape, const char* name) {
  if (x) require(equal_in_example(x->shape(), shape), {"its ", name, " must have shape ", shape, ", not ", x->shape()});
}

}  // namespace detail

/// A tensor and its new sizes.
struct ReshapeArgs {
  Value self;
  Shape size;  ///< one entry may be -1
};

/// The same elements in the same order, under other sizes.
struct Reshape {
  using Args = ReshapeArgs;
  static constexpr bool moves_data = true;

  static void normalize(Args& args) {
    if (const Int open = args.size.index_of(-1); open < args.size.length()) {
      args.size[open] = floor_div(element_count(args.self.shape()), element_count(args.size.dropping(open)));
    }
  }
  static Type infer(const Args& args) {
    const bool fits = equal_in_example(element_count(args.self.shape()), element_count(args.size));
    require(fits, {"cannot view ", args.self.shape(), " as ", args.size});
    return {args.self.dtype(), args.size};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self].reshaped(e.result_shape()); }
};

/// A tensor, and for each axis of the result the axis that it comes from.
struct PermuteArgs {
  Value self;
  Ints dims;
};

/// Axis i of the result is axis dims[i] of the operand.
struct Permute {
  using Args = PermuteArgs;
  static constexpr bool moves_data = true;

  static void normalize(Args& args) {
    for (Int& axis : args.dims) axis = wrap_axis(axis, args.self.rank());
  }
  static Type infer(const Args& args) {
    const Int rank = args.self.rank();
    require(args.dims.length() == rank && wrap_axes(args.dims, rank) == iota(rank),
            {args.dims, " is not a permutation of ", rank, " axes"});
    return {args.self.dtype(), args.self.shape().picked(args.dims)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self].permuted(args.dims); }
};

/// Along each axis, a slice takes `sizes` elements from `starts` on, `steps` apart.
struct SliceArgs {
  Value self;
  Shape starts, sizes;
  Ints steps;

  bool cuts(Int axis) const { return sizes[axis] != self.size(axis); }
};

/// A block of the operand, perhaps with steps.
struct Slice {
  using Args = SliceArgs;
  static constexpr Layout layout = Layout::PerAxis;
  static constexpr bool moves_data = true;

  static void normalize(Args& args) {
    const Int rank = args.self.rank();
    require(args.starts.length() == rank && args.sizes.length() == rank && args.steps.length() == rank,
            {"it needs an entry per axis"});
    for (Int axis = 0; axis < rank; ++axis) {
      if (args.sizes[axis] == 0 || args.sizes[axis] == 1) args.steps[axis] = 1;
    }
  }
  static Type infer(const Args& args) {
    check_bounds(example_sizes(args.self.shape()), example_sizes(args.starts), example_sizes(args.sizes), args.steps);
    return {args.self.dtype(), args.sizes};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    check_bounds(x.shape(), e.sizes(args.starts), e.result_shape(), args.steps);
    Ints strides = x.strides();
    for (Int axis = 0; axis < x.rank(); ++axis) strides[axis] *= args.steps[axis];
    return x.strided(e.result_shape(), strides, detail::dot(e.sizes(args.starts), x.strides()));
  }

 private:
  static void check_bounds(const Ints& whole, const Ints& starts, const Ints& sizes, const Ints& steps) {
    for (Int axis = 0; axis < whole.length(); ++axis) {
      const Int last = (starts[axis] + (Size(sizes[axis]) - 1) * steps[axis]).fixed();
      require(steps[axis] > 0 && starts[axis] >= 0 && last < whole[axis],
              {"axis ", axis, " of ", whole, " has no elements ", starts[axis], " to ", last});
    }
  }
};

/// The tensors to join, and the axis to join them along.
struct CatArgs {
  Values tensors;
  Int dim = 0;
};

/// Joins tensors along one axis.
struct Cat {
  using Args = CatArgs;
  static constexpr Layout layout = Layout::HasAxes;
  static constexpr auto axis_field = &Args::dim;
  static constexpr bool moves_data = true;

  static void normalize(Args& args) {
    require(!args.tensors.empty() && args.tensors[0].rank() > 0, {"it needs tensors that have an axis"});
    args.dim = wrap_axis(args.dim, args.tensors[0].rank());
  }
  static Type infer(const Args& args) {
    const Value first = args.tensors[0];
    Size total = 0;
    for (const Value part : args.tensors) {
      detail::require_same_dtype(first, part);
      detail::require_shape(part, first.shape().with(args.dim, part.size(args.dim)), "part");
      total = total + part.size(args.dim);
    }
    return {first.dtype(), first.shape().with(args.dim, total)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor whole = e.result();
    Ints starts = Ints::filled(whole.rank(), 0);
    for (const Value part : args.tensors) {
      detail::paste(whole, e[part], starts);
      starts[args.dim] += e[part].shape()[args.dim];
    }
    return whole;
  }
};

/// How many cells to add at each end of each axis, and their value.
struct PadArgs {
  Value self;
  Ints before, after;  ///< an entry per axis, none negative
  Scalar value = 0;

  /// Before and after, for each axis in turn.
  Ints sides() const {
    Ints both;
    for (Int axis = 0; axis < before.length(); ++axis) both.append({before[axis], after[axis]});
    return both;
  }
};

/// Surrounds a tensor with one number.
struct Pad {
  using Args = PadArgs;
  static constexpr Layout layout = Layout::PerAxis;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) {
    Shape shape = args.self.shape();
    require(args.before.size() == shape.size() && args.after.size() == shape.size(), {"it needs an entry per axis"});
    require(args.value.is_fixed(), {"its value must be a number"});
    for (Int axis = 0; axis < shape.length(); ++axis) {
      require(args.before[axis] >= 0 && args.after[axis] >= 0, {"padding cannot be negative"});
      shape[axis] = shape[axis] + args.before[axis] + args.after[axis];
    }
    return {args.self.dtype(), shape};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor padded = Tensor::of_scalar(args.value, args.self.dtype()).expanded(e.result_shape());
    detail::paste(padded, e[args.self], args.before);
    return padded;
  }
};

/// A tensor, and the shape to repeat its axes of size 1 to.
struct ExpandArgs {
  Value self;
  Shape size;  ///< of the same rank as `self`
};

/// Repeats the axes of size 1.
struct Expand {
  using Args = ExpandArgs;
  static constexpr Layout layout = Layout::PerAxis;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) {
    const bool fits =
        args.self.rank() == args.size.length() && equal_in_example(broadcast(args.self.shape(), args.size), args.size);
    require(fits, {"cannot expand ", args.self.shape(), " to ", args.size});
    return {args.self.dtype(), args.size};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self].expanded(e.result_shape()); }
};

/// The arguments of the ops that work along one axis.
struct AxisArgs {
  Value self;
  Int dim;
};

namespace detail {

struct AlongAxis {
  using Args = AxisArgs;
  static constexpr Layout layout = Layout::HasAxes;
  static constexpr auto axis_field = &Args::dim;

  static void normalize(Args& args) {
    require_rank(args.self, 1, limits::rank);
    args.dim = wrap_axis(args.dim, args.self.rank());
  }
  static Type infer(const Args& args) { return {args.self.dtype(), args.self.shape()}; }
};

}  // namespace detail

/// Reverses one axis.
struct Flip : detail::AlongAxis {
  static constexpr bool moves_data = true;

  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Int stride = x.strides()[args.dim];
    return x.strided(x.shape(), x.strides().with(args.dim, -stride), (x.shape()[args.dim] - 1) * stride);
  }
};

/// A tensor whose shape and dtype the result takes, and the value to fill it with.
struct FillArgs {
  Value self;
  Scalar value;
};

/// A tensor of the type of `self`, with one value throughout.
struct Fill {
  using Args = FillArgs;

  static Type infer(const Args& args) { return {args.self.dtype(), args.self.shape()}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Tensor::of_scalar(args.value, args.self.dtype()).expanded(e.result_shape());
  }
};

/// The ops that only move or repeat elements, among those that a program may come with.
using MovementOps = Set<Reshape, Permute, Slice, Cat, Pad, Expand, Flip, Fill>;

// Helpers. Each makes no node where the op would change nothing, and takes negative axes.

/// The same elements under the given sizes.
inline Value reshape(Builder<Reshape> b, Value x, const Shape& shape) {
  return x.shape() == shape ? x : b.make<Reshape>({x, shape});
}

/// Adds an axis of size 1.
inline Value unsqueeze(Builder<Reshape> b, Value x, Int axis) {
  return reshape(b, x, x.shape().inserting(wrap_axis(axis, x.rank() + 1), 1));
}

/// Drops an axis of size 1.
inline Value squeeze(Builder<Reshape> b, Value x, Int axis) {
  return x.rank() == 0 ? x : reshape(b, x, x.shape().dropping(wrap_axis(axis, x.rank())));
}

/// Adds leading axes of size 1.
inline Value raise_rank(Builder<Reshape> b, Value x, Int rank) {
  return reshape(b, x, with_rank(x.shape(), std::max(rank, x.rank())));
}

/// Joins the axes from `first` up to, but not including, `end`. If there are none, that adds an axis of size 1.
inline Value merge_axes(Builder<Reshape> b, Value x, Int first, Int end) {
  const Shape& shape = x.shape();
  return reshape(b, x, shape.first(first) + Shape{element_count(shape.first(end).from(first))} + shape.from(end));
}

/// The same elements as a vector.
inline Value flatten(Builder<Reshape> b, Value x) { return merge_axes(b, x, 0, x.rank()); }

/// Views a vector so that it broadcasts along `axis` of a tensor of `rank` axes.
inline Value along_axis(Builder<Reshape> b, Value vector, Int axis, Int rank) {
  return reshape(b, vector, Shape{element_count(vector.shape())} + Shape::filled(rank - axis - 1, 1));
}

/// Reorders all axes.
inline Value permute(Builder<Permute> b, Value x, const Ints& dims) {
  return dims == iota(x.rank()) ? x : b.make<Permute>({x, dims});
}

/// Swaps two axes.
inline Value transpose(Builder<Permute> b, Value x, Int first = -2, Int second = -1) {
  first = wrap_axis(first, x.rank());
  second = wrap_axis(second, x.rank());
  return first == second ? x : permute(b, x, iota(x.rank()).with(first, second).with(second, first));
}

/// Moves one axis, and keeps the order of the others.
inline Value move_axis(Builder<Permute> b, Value x, Int from, Int to) {
  from = wrap_axis(from, x.rank());
  to = wrap_axis(to, x.rank());
  return from == to ? x : permute(b, x, iota(x.rank()).dropping(from).inserting(to, from));
}

/// `size` elements of one axis, from `start` on.
inline Value slice(Builder<Slice> b, Value x, Int axis, const Size& start, const Size& size, Int step = 1) {
  detail::require_rank(x, 1, limits::rank);
  axis = wrap_axis(axis, x.rank());
  if (start == 0 && size == x.size(axis) && step == 1) return x;
  return b.make<Slice>({x, Shape::filled(x.rank(), 0).with(axis, start), x.shape().with(axis, size),
                        Ints::filled(x.rank(), 1).with(axis, step)});
}

/// One index of an axis, which is dropped.
inline Value select(Builder<Set<Slice, Reshape>> b, Value x, Int axis, const Size& index) {
  return squeeze(b, slice(b, x, axis, index, 1), axis);
}

/// Joins tensors along an axis that they have.
inline Value cat(Builder<Cat> b, const Values& parts, Int axis) {
  Values filled = parts;
  filled.erase_if([&](Value part) { return part.size(axis) == 0; });
  if (filled.empty() && !parts.empty()) return parts[0];
  return filled.size() == 1 ? filled[0] : b.make<Cat>({filled, axis});
}

/// Joins tensors along a new axis.
inline Value stack(Builder<Set<Cat, Reshape>> b, Values parts, Int axis) {
  for (Value& part : parts) part = unsqueeze(b, part, axis);
  return cat(b, parts, axis);
}

/// A negative amount crops.
inline Value pad(Builder<Set<Pad, Slice>> b, Value x, Ints before, Ints after, const Scalar& value = 0) {
  for (Int axis = 0; axis < x.rank(); ++axis) {
    const Size front = Size(std::min<Int>(before[axis], 0)) * -1;
    x = slice(b, x, axis, front, x.size(axis) - front + std::min<Int>(after[axis], 0));
    before[axis] = std::max<Int>(before[axis], 0);
    after[axis] = std::max<Int>(after[axis], 0);
  }
  return detail::all_are(before + after, 0) ? x : b.make<Pad>({x, before, after, value});
}

/// A negative amount crops.
inline Value pad_axis(Builder<Set<Pad, Slice>> b, Value x, Int axis, Int before, Int after, const Scalar& value = 0) {
  detail::require_rank(x, 1, limits::rank);
  const Ints zeros = Ints::filled(x.rank(), 0);
  axis = wrap_axis(axis, x.rank());
  return pad(b, x, zeros.with(axis, before), zeros.with(axis, after), value);
}

/// Broadcasts, to a higher rank too.
inline Value expand(Builder<Set<Expand, Reshape>> b, Value x, const Shape& shape) {
  x = raise_rank(b, x, shape.length());
  return x.shape() == shape ? x : b.make<Expand>({x, shape});
}

/// A tensor of one number, which is stored once.
inline Value full(Builder<Set<Expand, Reshape>> b, const Shape& shape, const Scalar& value, DType dtype) {
  return expand(b, b.scalar(value, dtype), shape);
}

/// Puts `step - 1` zeros between neighbours along an axis.
inline Value spread(Builder<Set<Pad, Slice, Reshape>> b, Value x, Int axis, Int step) {
  if (step == 1) return x;
  const Value spaced = merge_axes(b, pad_axis(b, unsqueeze(b, x, axis + 1), axis + 1, 0, step - 1), axis, axis + 2);
  return pad_axis(b, spaced, axis, 0, 1 - step);
}

}  // namespace lowering

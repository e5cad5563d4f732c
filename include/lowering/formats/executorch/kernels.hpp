// The portable kernels that several ops are spelled in, with the types of their results.
#pragma once

#include "method.hpp"

namespace lowering::detail::executorch {

/// The sizes that these counts stand for.
inline Shape shape_of(const Counts& counts) {
  Shape shape;
  for (const Count& count : counts) shape.push_back(count.size);
  return shape;
}

/// Calls of portable kernels. Each function emits nothing where its kernel would change nothing.
template <class Deferred = void>
class Kernels : public Method<Deferred> {
 public:
  using Method<Deferred>::Method;

  // Sizes

  Count size(const Slot& x, Int axis) {
    const Int from_front = wrap_axis(axis, x.rank());
    const Size& size = x.shape[from_front];
    return size.is_fixed() ? Count{size} : this->call_for_size("sym_size.int", size, x, from_front);
  }

  Counts sizes(const Slot& x) {
    Counts all;
    for (const Int axis : iota(x.rank())) all.push_back(size(x, axis));
    return all;
  }

  Count product_of(const Counts& factors) {
    Count total{1};
    for (const Count& factor : factors) {
      const Size size = total.size * factor.size;
      if (size.is_fixed() || total.size == 1) {
        total = size.is_fixed() ? Count{size} : factor;
      } else {
        total = this->call_for_size("executorch_prim::mul.Scalar", size, total, factor);
      }
    }
    return total;
  }

  /// Element `i` of a tensor of integers, which is known to be `size`.
  Count element(const Slot& numbers, Int i, const Size& size) {
    return size.is_fixed() ? Count{size} : read(numbers, i, size);
  }

  /// Element `i` of a tensor of integers. `size` is what it stands for, or anything if it is no size.
  Count read(const Slot& numbers, Int i, const Size& size = 0) {
    if (numbers.is_constant()) return {numbers.data.load().integer(i)};
    const Slot one = i == 0 ? numbers : this->call("select_copy.int_out", {numbers.dtype, {}}, numbers, 0, i);
    return this->call_for_size("_local_scalar_dense", size, one);
  }

  Counts elements(const Slot& numbers, const Shape& shape) {
    Counts all;
    for (const Int i : iota(shape.length())) all.push_back(element(numbers, i, shape[i]));
    return all;
  }

  // Movement

  /// The same memory under other sizes.
  Slot view(const Slot& x, const Counts& sizes) { return view(x, shape_of(sizes), sizes); }

  /// `sizes` may have a -1 for what `shape` says.
  Slot view(const Slot& x, const Shape& shape, const Counts& sizes) {
    if (shape == x.shape) return x;
    if (x.is_constant() && is_fixed(shape)) return Slot::of(x.data.reshaped(fixed(shape)));
    if (x.is_constant()) return this->call("view_copy.out", {x.dtype, shape}, x, sizes);
    Slot viewed = this->tensor_in(x.area, {x.dtype, shape});
    if (!is_fixed(shape)) this->call_plainly("executorch_prim::et_view.default", x, sizes, viewed);
    return viewed;
  }

  /// Says that the axes of an input lie in this order, and returns its memory with the sizes in that order.
  Slot declare_order(const Slot& input, const Ints& order) {
    this->set_dim_order(input, order);
    Slot seen = this->tensor_in(input.area, {input.dtype, input.shape.picked(order)});
    if (!is_fixed(input.shape)) this->call_plainly("empty.out", sizes(input).picked(order), std::nullopt, seen, seen);
    return seen;
  }

  Slot flattened(const Slot& x) { return view(x, {product_of(sizes(x))}); }

  Slot copied(const Slot& x) { return this->call("alias_copy.out", x.type(), x); }
  void copy_into(const Slot& to, const Slot& from) { this->call_plainly("alias_copy.out", from, to, to); }

  Slot permuted(const Slot& x, const Ints& dims) {
    if (dims == iota(x.rank())) return x;
    if (x.is_constant()) return Slot::of(x.data.permuted(dims));
    return this->call("permute_copy.out", {x.dtype, x.shape.picked(dims)}, x, dims);
  }

  Slot transposed(const Slot& x) { return permuted(x, iota(x.rank() - 2) + Ints{x.rank() - 1, x.rank() - 2}); }

  Slot expanded(const Slot& x, const Counts& sizes) {
    const Shape shape = shape_of(sizes);
    return shape == x.shape ? x : this->call("expand_copy.out", {x.dtype, shape}, x, sizes, false);
  }

  Slot sliced(const Slot& x, Int axis, const Count& start, const Count& end, Int step, const Size& length) {
    return this->call("slice_copy.Tensor_out", {x.dtype, x.shape.with(axis, length)}, x, axis, start, end, step);
  }

  Slot padded(const Slot& x, const Ints& before, const Ints& after, const Tensor& value) {
    Shape shape = x.shape;
    Ints from_the_last;
    for (const Int axis : iota(x.rank()).reversed()) {
      shape[axis] = shape[axis] + before[axis] + after[axis];
      from_the_last.append({before[axis], after[axis]});
    }
    return shape == x.shape ? x : this->call("constant_pad_nd.out", {x.dtype, shape}, x, from_the_last, value);
  }

  /// `index` has any rank. The faster kernel fails on an empty axis, even with no index.
  Slot gathered(const Slot& x, Int axis, const Slot& index) {
    const Slot row = flattened(index);
    const Type type{x.dtype, x.shape.with(axis, row.shape[0])};
    Slot picked = never_above(1, x.shape[axis]) ? this->call("index_select.out", type, x, axis, row)
                                                : this->call("index.Tensor_out", type, x, IndexAlong{axis, row});
    if (index.rank() == 1) return picked;
    const Counts around = sizes(x);
    return view(picked, around.first(axis) + sizes(index) + around.from(axis + 1));
  }

  // Arithmetic

  Slot cast(const Slot& x, DType dtype) {
    return x.dtype == dtype ? x : this->call("_to_copy.out", {dtype, x.shape}, x, false, std::nullopt);
  }

  Slot arange(const Count& end, DType dtype) { return this->call("arange.out", {dtype, {end.size}}, end); }

  /// A kernel whose result has the type of its first argument.
  template <class... Arguments>
  Slot map(std::string_view kernel, const Slot& x, const Arguments&... arguments) {
    return this->call(kernel, x.type(), x, arguments...);
  }

  /// Only floats have fused activations.
  Slot clamped(const Slot& x, Range bounds) {
    if (bounds == Range{}) return x;
    const auto side = [&](double bound) {
      if (std::isinf(bound) && (bound < 0 ? bound == bounds.low : bound == bounds.high)) return std::optional<Tensor>();
      const double kept = is_float(x.dtype) ? bound : std::clamp(bound, lowest_of(x.dtype), highest_of(x.dtype));
      return std::optional(Tensor(x.dtype, {}, Reals{kept}));
    };
    return map("clamp.out", x, side(bounds.low), side(bounds.high));
  }

  /// Whole floats as integers, saturated. A float32 does not hold the ends of int32.
  Slot saturated(const Slot& whole, DType dtype) {
    const Slot wide = bits_of(dtype) >= 32 ? cast(whole, DType::Float64) : whole;
    return cast(clamped(wide, {lowest_of(dtype), highest_of(dtype)}), dtype);
  }
};

}  // namespace lowering::detail::executorch

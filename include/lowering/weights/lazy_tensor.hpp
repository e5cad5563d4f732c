// A constant as a view of some storage, with steps pending. Permuting, slicing, scaling or casting one moves no data:
// its bytes are produced once, by a BlockReader, on the way to the output.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "block_reader.hpp"

namespace lowering {

namespace detail {

/// The strides that read the same elements in the same order under `new_sizes`, if there are any.
inline std::optional<Ints> view_strides(const Ints& sizes, const Ints& strides, const Ints& new_sizes) {
  Ints result = Ints::filled(new_sizes.length(), 0);
  if (product(sizes) == 0) return result;
  Int axis = sizes.length();
  Int run = 1;  // elements of the current evenly spaced run that no new axis has taken yet
  Int stride = 0;
  for (Int target = new_sizes.length() - 1; target >= 0; --target) {
    if (new_sizes[target] == 1) continue;
    while (run % new_sizes[target] != 0) {
      if (--axis < 0) return std::nullopt;
      if (sizes[axis] == 1) continue;
      if (run == 1) stride = strides[axis];
      if (strides[axis] != checked_mul(stride, run)) return std::nullopt;
      run *= sizes[axis];
    }
    result[target] = stride;
    stride = checked_mul(stride, new_sizes[target]);
    run /= new_sizes[target];
  }
  return result;
}

}  // namespace detail

/// A view of stored bytes with steps pending, such as a scale or a cast. It is computed only when it is read.
class LazyTensor {
 public:
  LazyTensor() = default;

  /// Sizes, strides and the offset count elements. The view is checked against the storage.
  LazyTensor(SharedStorage storage, DType dtype, const Ints& sizes, const Ints& strides, Int offset = 0)
      : view_{std::move(storage), dtype, dtype, sizes, {{offset, strides}}}, shape_(sizes) {
    require(sizes.length() == strides.length() && offset >= 0, {"a tensor has a malformed view"});
    require(sizes.length() <= limits::rank, {"rank ", sizes.length(), " is past the limit of ", limits::rank});
    Int last = offset;
    for (Int axis = 0; axis < sizes.length(); ++axis) {
      require(sizes[axis] >= 0 && strides[axis] >= 0, {"a tensor has a negative size or stride"});
      last = detail::checked_add(last, detail::checked_mul(sizes[axis] - 1, strides[axis]));
    }
    if (count() > 0) view_.storage->check(0, bytes_of(dtype, detail::checked_add(last, 1)));
  }

  /// Elements as a file stores them, in row-major order.
  LazyTensor(Bytes stored, DType dtype, const Ints& shape)
      : LazyTensor(std::make_shared<MemoryStorage>(std::move(stored)), dtype, shape,
                   detail::contiguous_strides(shape)) {}

  LazyTensor(const Tensor& tensor) : shape_(tensor.shape()) {
    // Int4 is packed only on the way out, so that a view can start at any element.
    const DType stored = tensor.dtype() == DType::Int4 ? DType::Int8 : tensor.dtype();
    view_ = {std::make_shared<MemoryStorage>(detail::to_bytes(tensor, stored)),
             stored,
             tensor.dtype(),
             shape_,
             {{0, tensor.strides()}}};
  }

  DType dtype() const { return view_.dtype; }
  const Ints& shape() const { return shape_; }
  Int count() const { return product(shape_); }
  Int byte_size() const { return bytes_of(view_.dtype, count()); }
  bool has_storage() const { return view_.storage != nullptr; }

  /// Where its elements lie.
  const detail::View& view() const { return view_; }

  /// How many elements its storage has room for. A view that repeats elements may have more.
  Int stored_count() const { return view_.storage->size() / bytes_of(view_.stored); }

  /// Whether every element is the same one, by construction.
  bool is_splat() const {
    for (const detail::Walk& walk : view_.walks) {
      if (!detail::all_are(detail::broadcast_strides(view_.sizes, walk.strides, view_.sizes.length()), 0)) return false;
    }
    return count() > 0;
  }

  /// Reads it all into memory.
  Tensor load() const { return read_into(Tensor(dtype(), shape_)); }

  /// Reads the first elements, or all if there are fewer, as a vector.
  Tensor load_first(Int most) const { return read_into(Tensor(dtype(), {std::min(most, count())})); }

  /// Reads its bytes in order, about `block` elements at a time.
  detail::BlockReader blocks(detail::Workspace& workspace, Int block = detail::BlockReader::usual_block) const {
    return {view_, workspace, block};
  }

  LazyTensor reshaped(const Ints& shape) const;

  LazyTensor permuted(const Ints& order) const;

  LazyTensor sliced(const Ints& starts, const Ints& sizes, const Ints& steps) const;

  LazyTensor expanded(const Ints& shape) const;

  /// Multiplied by `factors`, which broadcast to its shape. int8 is then rounded, within its symmetric range.
  LazyTensor scaled(const Tensor& factors) const;

  /// Rounded to the nearest integers of `dtype`, within its symmetric range. For floats.
  LazyTensor rounded(DType dtype) const;

  LazyTensor cast(DType dtype) const;

  /// A hash: of the values if there are at most `by_value`, and otherwise of where they lie.
  Int fingerprint(Int by_value) const;

  /// A hash of what its bytes are made from, which is the same in every run.
  std::uint64_t digest() const;

  /// The same view of the same storage, whatever shape it goes by. Equal bytes elsewhere do not count.
  bool same_view(const LazyTensor& other) const {
    if (view_.storage != other.view_.storage || view_.stored != other.view_.stored || view_.dtype != other.view_.dtype)
      return false;
    if (count() != other.count()) return false;
    const LazyTensor alike = other.reshaped(view_.sizes);
    return alike.view_.sizes == view_.sizes && alike.view_.walks == reshaped(view_.sizes).view_.walks;
  }

 private:
  Tensor read_into(Tensor tensor) const;

  /// Whether the storage holds exactly its bytes, in order.
  bool is_plain() const {
    if (view_.stored != view_.dtype || view_.walks.size() > 1) return false;
    Int stride = 1;
    for (Int axis = view_.sizes.length() - 1; axis >= 0; stride *= view_.sizes[axis--]) {
      if (view_.sizes[axis] != 1 && view_.walks[0].strides[axis] != stride) return false;
    }
    return stride > 0;
  }

  /// A copy whose walks follow the axes of shape(), ready to be rearranged into `new_shape`.
  LazyTensor with_own_axes(const Ints& new_shape) const;

  detail::View view_;  // its sizes are shape_, unless a reshape had no strides
  Ints shape_;
};

/// An array of an .npz file, or any other constant with a name.
struct NamedTensor {
  std::string name;
  LazyTensor data;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "lazy_tensor-inl.hpp"
#endif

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

/// One scale for two, if they run alike or one is a single number, and no product leaves the range of a float.
inline std::optional<Walk> merged_scales(const Walk& first, const Walk& second) {
  if (first.factors->size() < second.factors->size()) return merged_scales(second, first);
  const bool is_number = second.factors->size() == 1;
  const bool run_alike = first.offset == second.offset && first.strides == second.strides &&
                         first.factors->size() == second.factors->size();
  if (!is_number && !run_alike) return std::nullopt;
  List<float> products = *first.factors;
  for (Int i = 0; i < products.length(); ++i) {
    const float factor = (*second.factors)[is_number ? 0 : i];
    if (products[i] != 0 && factor != 0 && !std::isnormal(products[i] * factor)) return std::nullopt;
    products[i] *= factor;
  }
  return Walk{first.offset, first.strides, std::make_shared<const List<float>>(std::move(products))};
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

  LazyTensor reshaped(const Ints& shape) const {
    require(product(shape) == count(), {"cannot view ", shape_, " as ", shape});
    LazyTensor viewed = *this;
    viewed.shape_ = shape;
    List<detail::Walk> walks = view_.walks;
    for (detail::Walk& walk : walks) {
      const std::optional<Ints> strides = detail::view_strides(view_.sizes, walk.strides, shape);
      if (!strides) return viewed;  // still streams in the right order, under its old sizes
      walk.strides = *strides;
    }
    viewed.view_.sizes = shape;
    viewed.view_.walks = std::move(walks);
    return viewed;
  }

  LazyTensor permuted(const Ints& order) const {
    LazyTensor viewed = with_own_axes(shape_.picked(order));
    for (detail::Walk& walk : viewed.view_.walks) walk.strides = walk.strides.picked(order);
    return viewed;
  }

  LazyTensor sliced(const Ints& starts, const Ints& sizes, const Ints& steps) const {
    LazyTensor viewed = with_own_axes(sizes);
    for (detail::Walk& walk : viewed.view_.walks) {
      walk.offset += detail::dot(starts, walk.strides);
      for (Int axis = 0; axis < sizes.length(); ++axis) walk.strides[axis] *= sizes[axis] > 1 ? steps[axis] : 0;
    }
    return viewed;
  }

  LazyTensor expanded(const Ints& shape) const {
    LazyTensor viewed = with_own_axes(shape);
    for (detail::Walk& walk : viewed.view_.walks)
      walk.strides = detail::broadcast_strides(shape_, walk.strides, shape.length());
    return viewed;
  }

  /// Multiplied by `factors`, which broadcast to its shape. int8 is then rounded, within its symmetric range.
  LazyTensor scaled(const Tensor& factors) const {
    constexpr Int most_kept_apart = 4;  // merging changes the last bit, but keeps a long chain linear
    LazyTensor viewed = with_own_axes(shape_);
    const Reals reals = factors.reals();
    const Ints strides = detail::broadcast_strides(factors.shape(), factors.strides(), shape_.length());
    List<detail::Walk>& walks = viewed.view_.walks;
    const detail::Walk scale{0, strides, std::make_shared<const List<float>>(reals.begin(), reals.end())};
    const std::optional<detail::Walk> both =
        walks.length() > most_kept_apart ? detail::merged_scales(walks.back(), scale) : std::nullopt;
    if (both) walks.pop_back();
    walks.push_back(both.value_or(scale));
    return viewed;
  }

  /// Rounded to the nearest integers of `dtype`, within its symmetric range. For floats.
  LazyTensor rounded(DType dtype) const {
    LazyTensor viewed = *this;
    viewed.view_.dtype = dtype;
    return viewed;
  }

  LazyTensor cast(DType dtype) const {
    if (dtype == view_.dtype) return *this;
    const bool exact_so_far =
        promote(view_.stored, view_.dtype) == view_.dtype && is_float(view_.stored) == is_float(view_.dtype);
    const bool through_float32 = is_float(dtype) && dtype != DType::Float64 && is_float(view_.dtype);
    return exact_so_far && through_float32 ? rounded(dtype) : LazyTensor(load().cast(dtype));
  }

  /// A hash: of the values if there are at most `by_value`, and otherwise of where they lie.
  Int fingerprint(Int by_value) const;

  /// A hash of what its bytes are made from, which is the same in every run.
  std::uint64_t digest() const {
    detail::Digest digest;
    digest.add(view_.storage->digest()).add_all(std::array{view_.stored, view_.dtype}).add_all(view_.sizes);
    for (const detail::Walk& walk : view_.walks) {
      digest.add(static_cast<std::uint64_t>(walk.offset)).add_all(walk.strides);
      if (walk.factors) digest.add_all(*walk.factors);
    }
    return digest.value();
  }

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
  LazyTensor with_own_axes(const Ints& new_shape) const {
    LazyTensor viewed = view_.sizes == shape_ ? *this : LazyTensor(load());
    viewed.shape_ = viewed.view_.sizes = new_shape;
    return viewed;
  }

  detail::View view_;  // its sizes are shape_, unless a reshape had no strides
  Ints shape_;
};

/// An array of an .npz file, or any other constant with a name.
struct NamedTensor {
  std::string name;
  LazyTensor data;
};

inline Int LazyTensor::fingerprint(Int by_value) const {
  if (count() > by_value) return static_cast<Int>(std::hash<SharedStorage>{}(view_.storage)) ^ view_.walks[0].offset;
  const Bytes bytes = to_bytes(load());
  return static_cast<Int>(std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

inline Tensor LazyTensor::read_into(Tensor tensor) const {
  if (is_plain() && tensor.count() <= detail::BlockReader::usual_block) {  // most are, and are small
    const Bytes bytes =
        view_.storage->read(bytes_of(view_.dtype, view_.walks[0].offset), bytes_of(view_.dtype, tensor.count()));
    detail::unpack(bytes.data(), 0, tensor.count(), tensor);
    return tensor;
  }

  detail::Workspace workspace;
  detail::BlockReader reader = tensor.count() < count() ? blocks(workspace, tensor.count()) : blocks(workspace);
  for (Int done = 0; done < tensor.count(); done += reader.count()) {
    const ByteSpan block = reader.next();
    detail::unpack(block.data(), done, std::min(reader.count(), tensor.count() - done), tensor);
  }
  return tensor;
}

}  // namespace lowering

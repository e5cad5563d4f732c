// Reads a constant, and adds steps to its view.
#pragma once

#include "lazy_tensor.hpp"

namespace lowering {

namespace detail {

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

LOWERING_INLINE LazyTensor LazyTensor::reshaped(const Ints& shape) const {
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

LOWERING_INLINE LazyTensor LazyTensor::permuted(const Ints& order) const {
  LazyTensor viewed = with_own_axes(shape_.picked(order));
  for (detail::Walk& walk : viewed.view_.walks) walk.strides = walk.strides.picked(order);
  return viewed;
}

LOWERING_INLINE LazyTensor LazyTensor::sliced(const Ints& starts, const Ints& sizes, const Ints& steps) const {
  LazyTensor viewed = with_own_axes(sizes);
  for (detail::Walk& walk : viewed.view_.walks) {
    walk.offset += detail::dot(starts, walk.strides);
    for (Int axis = 0; axis < sizes.length(); ++axis) walk.strides[axis] *= sizes[axis] > 1 ? steps[axis] : 0;
  }
  return viewed;
}

LOWERING_INLINE LazyTensor LazyTensor::expanded(const Ints& shape) const {
  LazyTensor viewed = with_own_axes(shape);
  for (detail::Walk& walk : viewed.view_.walks)
    walk.strides = detail::broadcast_strides(shape_, walk.strides, shape.length());
  return viewed;
}

LOWERING_INLINE LazyTensor LazyTensor::scaled(const Tensor& factors) const {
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

LOWERING_INLINE LazyTensor LazyTensor::rounded(DType dtype) const {
  LazyTensor viewed = *this;
  viewed.view_.dtype = dtype;
  return viewed;
}

LOWERING_INLINE LazyTensor LazyTensor::cast(DType dtype) const {
  if (dtype == view_.dtype) return *this;
  const bool exact_so_far =
      promote(view_.stored, view_.dtype) == view_.dtype && is_float(view_.stored) == is_float(view_.dtype);
  const bool through_float32 = is_float(dtype) && dtype != DType::Float64 && is_float(view_.dtype);
  return exact_so_far && through_float32 ? rounded(dtype) : LazyTensor(load().cast(dtype));
}

LOWERING_INLINE std::uint64_t LazyTensor::digest() const {
  detail::Digest digest;
  digest.add(view_.storage->digest()).add_all(std::array{view_.stored, view_.dtype}).add_all(view_.sizes);
  for (const detail::Walk& walk : view_.walks) {
    digest.add(static_cast<std::uint64_t>(walk.offset)).add_all(walk.strides);
    if (walk.factors) digest.add_all(*walk.factors);
  }
  return digest.value();
}

LOWERING_INLINE LazyTensor LazyTensor::with_own_axes(const Ints& new_shape) const {
  LazyTensor viewed = view_.sizes == shape_ ? *this : LazyTensor(load());
  viewed.shape_ = viewed.view_.sizes = new_shape;
  return viewed;
}

LOWERING_INLINE Int LazyTensor::fingerprint(Int by_value) const {
  if (count() > by_value) return static_cast<Int>(std::hash<SharedStorage>{}(view_.storage)) ^ view_.walks[0].offset;
  const Bytes bytes = to_bytes(load());
  return static_cast<Int>(std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

LOWERING_INLINE Tensor LazyTensor::read_into(Tensor tensor) const {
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

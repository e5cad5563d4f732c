// A tensor's memory, read through other strides.
#pragma once

#include <lowering/pt2/registry.hpp>

#include "../../../ops/indexing.hpp"

namespace lowering::detail {

/// The offset of each element of a tensor of `sizes`.
inline Value computed_offsets(AnyBuilder b, const Shape& sizes, const Shape& strides, const Size& first) {
  Value offsets = number(b, first, DType::Int32);
  for (Int axis = 0; axis < sizes.length(); ++axis)
    offsets = add(b, offsets, mul(b, positions(b, sizes, axis), number(b, strides[axis], DType::Int32)));
  return offsets;
}

struct FixedPlacement {
  Int offset;
  Ints strides;
};

/// The tensor of `sizes` that lies at `wanted`, made from `x`, which lies at `own` in the same memory.
inline Value strided_view(AnyBuilder b, Value x, const FixedPlacement& own, const Ints& sizes,
                          const FixedPlacement& wanted) {
  const Ints own_sizes = fixed(x.shape());
  require(sizes.size() == wanted.strides.size() && own_sizes.size() == own.strides.size(),
          {"it needs a stride per axis"});
  for (const Int step : wanted.strides + own.strides + Ints{wanted.offset, own.offset})
    require(step >= 0 && step < 1LL << 32, {"a stride is out of range"});

  const Int count = product(sizes), first = wanted.offset - own.offset;
  if (first == 0 && count == product(own_sizes)) {
    const std::optional<Ints> viewed = view_strides(own_sizes, own.strides, sizes);
    if (viewed && viewed == view_strides(sizes, wanted.strides, sizes)) return reshape(b, x, to_shape(sizes));
  }
  const auto is_dense = [](const Ints& shape, const Ints& strides) {
    return view_strides(shape, strides, {product(shape)}) == Ints{1};
  };
  if (is_dense(own_sizes, own.strides) && is_dense(sizes, wanted.strides) && first >= 0 &&
      first + count <= product(own_sizes))
    return reshape(b, slice(b, flatten(b, x), 0, first, count), to_shape(sizes));

  if (is_dense(own_sizes, own.strides) && count > 0) {
    Int last = first;
    for (Int axis = 0; axis < sizes.length(); ++axis) last += checked_mul(sizes[axis] - 1, wanted.strides[axis]);
    require(first >= 0 && last < product(own_sizes), {"it reads memory outside its operand"});
    return gather(b, flatten(b, x), 0, computed_offsets(b, to_shape(sizes), to_shape(wanted.strides), first));
  }

  require_small_table(std::max(count, product(own_sizes)));
  Dictionary<Int, Int> element_at;
  Int element = 0;
  for (const Int address : strided_offsets(own_sizes, own.strides, own.offset)) element_at.insert(address, element++);
  Ints picks = strided_offsets(sizes, wanted.strides, wanted.offset);
  for (Int& pick : picks) {
    require(element_at.contains(pick), {"it reads memory outside its operand"});
    pick = element_at[pick];
  }
  return reshape(b, gather(b, flatten(b, x), 0, picks), to_shape(sizes));
}

}  // namespace lowering::detail

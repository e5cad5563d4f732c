// Lists of integers: fixed shapes, strides, axes and permutations.
#pragma once

#include <algorithm>
#include <numeric>
#include <range/v3/algorithm/adjacent_find.hpp>
#include <range/v3/algorithm/count.hpp>

#include "limits.hpp"
#include "require.hpp"

namespace lowering {

/// Whole numbers, such as axes or fixed sizes.
using Ints = List<Int>;
/// Real numbers, such as scales or the elements of a tensor.
using Reals = List<double>;

template <>
inline constexpr Int detail::kept_inline<Ints> = 4;

namespace detail {

inline Int checked_add(Int a, Int b) {
  Int sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail_with<OutOfReach>({"a size overflows 64 bits"});
  return sum;
}

inline Int checked_mul(Int a, Int b) {
  Int product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_with<OutOfReach>({"a size overflows 64 bits"});
  return product;
}

inline Int floor_quotient(Int a, Int b) {
  require(b != 0, {"division by zero"});
  if (b == -1) return checked_mul(a, -1);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

inline Int ceil_quotient(Int a, Int b) { return floor_quotient(checked_add(a, b - 1), b); }

inline Ints contiguous_strides(const Ints& sizes) {
  Ints strides = Ints::filled(sizes.length(), 1);
  for (Int axis = sizes.length() - 2; axis >= 0; --axis)
    strides[axis] = checked_mul(strides[axis + 1], sizes[axis + 1]);
  return strides;
}

/// Steps `index` through `sizes` in row-major order. False once it has wrapped round to zeros.
inline bool advance(Ints& index, const Ints& sizes) {
  for (Int axis = index.length() - 1; axis >= 0; --axis) {
    if (++index[axis] < sizes[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

inline Int dot(const Ints& index, const Ints& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), Int{0});
}

inline bool all_are(const Ints& items, Int wanted) { return ranges::count(items, wanted) == items.length(); }

}  // namespace detail

/// The product of the numbers. Throws if it overflows.
inline Int product(const Ints& sizes) {
  Int count = 1;
  for (const Int size : sizes) count = detail::checked_mul(count, size);
  return count;
}

/// first, first + 1, ..., end - 1
inline Ints iota(Int first, Int end) {
  const Int count = std::max<Int>(detail::checked_add(end, detail::checked_mul(first, -1)), 0);
  require(count <= limits::table_elements,
          {"a table of ", count, " indices is past the limit of ", limits::table_elements});
  Ints numbers = Ints::of_length(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

inline Ints iota(Int end) { return iota(0, end); }

/// The permutation that undoes it.
inline Ints inverse(const Ints& permutation) {
  Ints inverted = permutation;
  for (Int i = 0; i < permutation.length(); ++i) inverted[permutation[i]] = i;
  return inverted;
}

/// The indices that sort a short list. Equal keys keep their order.
inline Ints ascending_order(const Ints& keys) {
  Ints order = iota(keys.length());
  for (Int next = 1; next < keys.length(); ++next) {
    for (Int i = next; i > 0 && keys[order[i]] < keys[order[i - 1]]; --i) std::swap(order[i], order[i - 1]);
  }
  return order;
}

/// Resolves a negative axis. As in PyTorch, a scalar counts as having one axis.
inline Int wrap_axis(Int axis, Int rank) {
  const Int count = std::max<Int>(rank, 1);
  require(axis >= -count && axis < count, {"axis ", axis, " is out of range for rank ", rank});
  return axis < 0 ? axis + count : axis;
}

/// Resolves and sorts a set of axes. A scalar has none.
inline Ints wrap_axes(Ints axes, Int rank) {
  for (Int& axis : axes) axis = wrap_axis(axis, rank);
  std::sort(axes.begin(), axes.end());
  require(ranges::adjacent_find(axes) == axes.end(), {"an axis is repeated in ", axes});
  return rank == 0 ? Ints{} : axes;
}

/// The axes below `rank` that are not among `axes`.
inline Ints other_axes(const Ints& axes, Int rank) {
  Ints others = iota(rank);
  others.erase_if([&](Int axis) { return axes.contains(axis); });
  return others;
}

}  // namespace lowering

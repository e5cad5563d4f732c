// Forms of the ops that move data.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/is_sorted.hpp>

#include "indexing.hpp"
#include "movement.hpp"
#include "normalization.hpp"

namespace lowering {

namespace detail {

/// The axes whose size is not 1.
inline Ints real_axes(const Shape& shape) {
  Ints axes = iota(shape.length());
  axes.erase_if([&](Int axis) { return shape[axis] == 1; });
  return axes;
}

/// The same permutation on as few axes as possible.
struct MergedPermutation {
  Shape shape;
  Ints dims;

  MergedPermutation(const Shape& full, const Ints& order) {
    const Ints real = real_axes(full);
    List<Ints> blocks;  // in the result's order; each holds positions among the real axes
    for (const Int axis : order) {
      if (!real.contains(axis)) continue;
      if (blocks.empty() || blocks.back().back() + 1 != real.index_of(axis)) blocks.emplace_back();
      blocks.back().push_back(real.index_of(axis));
    }
    List<Ints> sorted = blocks;
    std::sort(sorted.begin(), sorted.end());
    for (const Ints& block : sorted) shape.push_back(element_count(full.picked(real.picked(block))));
    for (const Ints& block : blocks) dims.push_back(sorted.index_of(block));
  }
};

/// A slice bound as a runtime takes it from a constant: from the front, or if negative from the back.
inline std::optional<Int> constant_bound(const Size& bound, const Size& length) {
  if (bound.is_fixed()) return bound.fixed();
  const Size from_back = bound - length;
  if (!from_back.is_fixed()) return std::nullopt;
  return from_back.fixed() < 0 ? from_back.fixed() : std::numeric_limits<std::int32_t>::max();
}

/// How often it repeats its operand along each axis.
inline Ints multiples_of(const ExpandArgs& wide) {
  Ints multiples;
  for (Int axis = 0; axis < wide.self.rank(); ++axis)
    multiples.push_back(floor_div(wide.size[axis], wide.self.size(axis)).fixed());
  return multiples;
}

inline Size slice_end(const SliceArgs& cut, Int axis) {
  if (ceil_div(cut.self.size(axis) - cut.starts[axis], cut.steps[axis]) == cut.sizes[axis]) return cut.self.size(axis);
  return cut.starts[axis] + (cut.sizes[axis] - 1) * cut.steps[axis] + 1;
}

}  // namespace detail

/// A node that makes a tensor with no elements.
struct EmptyResult : Form<AnyOp> {
  static bool may_be_in(std::type_identity<EmptyResult>, const Graph& graph) { return graph.ever_had_empty_tensors(); }
  static bool matches(const Node& node) {
    return node.types().size() == 1 && node.types()[0].shape.contains(0) && !node.is_leaf();
  }
};

/// A permute that moves only axes of size 1.
struct FreePermute : Form<Permute> {
  static bool matches(Match<Permute> permutation) {
    const Ints moved = permutation->dims.picked(detail::real_axes(permutation.result().shape()));
    return ranges::is_sorted(moved);
  }
};

/// A Permute of a rank above `highest`, or above 4 if merging axes would lower it.
template <Int highest>
struct HighRankPermute : Form<Permute> {
  static constexpr Int limit = highest;

  static bool matches(Match<Permute> permutation) {
    const Int rank = permutation->self.rank();
    return rank > limit ||
           (rank > 4 && detail::MergedPermutation(permutation->self.shape(), permutation->dims).dims.length() < rank);
  }
};

/// A scatter that combines what it writes with what is there.
struct ReducingScatter : Form<Scatter> {
  static bool matches(Match<Scatter> write) { return !write->reduce.empty(); }
};

/// A slice with a step above 1.
struct SteppedSlice : Form<Slice> {
  static bool matches(Match<Slice> cut) { return !detail::all_are(cut->steps, 1); }
};

/// A concatenation of more than that many parts.
template <Int most>
struct CatAbove : Form<Cat> {
  static constexpr Int limit = most;
  static bool matches(Match<Cat> whole) { return whole->tensors.length() > limit; }
};

/// A reshape that one -1 cannot say.
struct ReshapeWithSeveralUnknowns : Form<Reshape> {
  static bool matches(Match<Reshape> view) {
    return std::count_if(view->size.begin(), view->size.end(), [](const Size& size) { return !size.is_fixed(); }) > 1;
  }
};

/// An expansion to a dynamic size.
struct ExpandToUnknown : Form<Expand> {
  static bool matches(Match<Expand> expanded) { return !is_fixed(expanded->size); }
};

/// A slice with a bound that is no fixed distance from either end of its axis.
struct SliceAtUnknown : Form<Slice> {
  static bool matches(Match<Slice> cut) {
    for (Int axis = 0; axis < cut->self.rank(); ++axis) {
      const Size length = cut->self.size(axis);
      if (!detail::constant_bound(cut->starts[axis], length) ||
          !detail::constant_bound(detail::slice_end(*cut, axis), length))
        return true;
    }
    return false;
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// A channel shuffle joins equal parts along an inner axis, and then interleaves them:
///
///     [N, C] [N, C]  --cat-->  [N, 2, C]  --permute-->  [N, C, 2]       N tiny transposes
///     [N, C] [N, C]  --cat-->  [2, N, C]  --permute-->  [N, C, 2]       two plain copies, and one transpose
///
/// The operators are the same, and the second runs faster.
struct StackOutermost {
  using matches = Set<Permute>;
  using emits = Set<Cat, Reshape, Permute>;
  using prefers = Ran<ChooseLayouts, SimplifyMovement>;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<emits>(); }

  Rewrite operator()(Match<Permute> interleave, Builder<emits> b) const {
    const auto view = made_only_for<Reshape>(interleave->self);
    if (!view || interleave->dims.empty()) return decline();
    const auto whole = made_only_for<Cat>((*view)->self);
    if (!whole) return decline();
    const Shape& shape = interleave->self.shape();
    const Int axis = interleave->dims.back();
    if (!counts_the_parts(shape, axis, **whole)) return decline();

    const Ints outer = detail::real_axes(whole->result().shape().first((*whole)->dim));
    if (outer.empty()) return decline();
    const Ints stack_first = iota(shape.length()).dropping(axis).inserting(0, axis);
    const Value stacked = reshape(b, cat(b, (*whole)->tensors, outer[0]), shape.picked(stack_first));
    return permute(b, stacked, inverse(stack_first).picked(interleave->dims));
  }

 private:
  /// Whether, in a view of the concatenation, an index along `axis` says which part an element is from.
  static bool counts_the_parts(const Shape& view, Int axis, const CatArgs& whole) {
    const Shape& part = whole.tensors[0].shape();
    for (const Value other : whole.tensors) {
      if (other.shape() != part) return false;
    }
    return view[axis] == whole.tensors.length() &&
           element_count(view.first(axis)) == element_count(part.first(whole.dim));
  }
};

}  // namespace lowering

#pragma once

#include <range/v3/algorithm/none_of.hpp>

#include "remove_empty_tensors.hpp"
#include "simplify_cats.hpp"

namespace lowering {

/// Merges runs of reshapes, permutes, slices and pads, and drops those that change nothing.
struct SimplifyMovement {
  using matches = Set<Reshape, Permute, Slice, Pad, Expand, Cat>;
  using emits = Set<Reshape, Permute, Slice, Pad, Expand, Cat, SameOps>;

  Rewrite operator()(Match<Reshape> view, Builder<emits> b) const {
    if (const auto inner = made_by<Reshape>(view->self)) return reshape(b, (*inner)->self, view->size);
    if (view->self.shape() == view->size) return view->self;

    // Reshape(f(Reshape(x))) is f(Reshape(x)), for a function of one element.
    const Node& function = view->self.node();
    const bool is_unary = function.op().layout == Layout::Pointwise && function.operand_count() == 1;
    if (!is_unary || view->self.use_count() > 1 || view->size.length() > 4 || !made_by<Reshape>(function.operand(0)))
      return decline();
    return b.rebuild(function, {reshape(b, function.operand(0), view->size)});
  }

  Rewrite operator()(Match<Permute> outer, Builder<emits> b) const {
    if (const auto inner = made_by<Permute>(outer->self))
      return permute(b, (*inner)->self, (*inner)->dims.picked(outer->dims));
    return outer->dims == iota(outer->self.rank()) ? Rewrite(outer->self) : decline();
  }

  Rewrite operator()(Match<Slice> outer, Builder<emits> b) const {
    if (outer->sizes == outer->self.shape()) return outer->self;
    if (const auto whole = made_by<Cat>(outer->self))
      return (*whole)->tensors.length() <= detail::CatParts::few ? detail::CatParts(**whole).sliced(*outer, b)
                                                                 : decline();
    const auto inner = made_only_for<Slice>(outer->self);
    if (!inner) return decline();
    SliceArgs both = **inner;
    for (Int axis = 0; axis < outer->self.rank(); ++axis) {
      both.starts[axis] = both.starts[axis] + outer->starts[axis] * both.steps[axis];
      both.steps[axis] *= outer->steps[axis];
    }
    both.sizes = outer->sizes;
    return b.make<Slice>(both);
  }

  Rewrite operator()(Match<Pad> outer, Builder<emits> b) const {
    if (detail::all_are(outer->before + outer->after, 0)) return outer->self;
    const auto inner = made_only_for<Pad>(outer->self);
    if (!inner || (*inner)->value.real() != outer->value.real()) return decline();
    PadArgs both = **inner;
    for (Int axis = 0; axis < outer->self.rank(); ++axis) {
      both.before[axis] += outer->before[axis];
      both.after[axis] += outer->after[axis];
    }
    return b.make<Pad>(both);
  }

  Rewrite operator()(Match<Expand> outer, Builder<emits> b) const {
    if (const auto inner = made_by<Expand>(outer->self)) return expand(b, (*inner)->self, outer->size);
    return outer->size == outer->self.shape() ? Rewrite(outer->self) : decline();
  }

  Rewrite operator()(Match<Cat> whole, Builder<emits> b) const {
    const auto is_empty = [&](Value part) { return part.size(whole->dim) == 0; };
    if (whole->tensors.size() > 1 && ranges::none_of(whole->tensors, is_empty)) return decline();
    return cat(b, whole->tensors, whole->dim);
  }
};

/// A permute that moves only axes of size 1 is a view.
struct LowerFreePermuteToReshape {
  using matches = Set<FreePermute>;
  using emits = Set<Reshape>;
  using prefers = Ran<ChooseLayouts>;

  Value operator()(Match<Permute> permutation, Builder<emits> b) const {
    return reshape(b, permutation->self, permutation.result().shape());
  }
};

/// A reduction that keeps its axes, only for a reshape to drop them, drops them itself.
struct DropReducedAxes {
  using matches = Set<Reshape>;
  using emits = Set<SameOps>;
  using prefers = Ran<ChooseLayouts>;

  Rewrite operator()(Match<Reshape> view, Builder<emits> b) const {
    const Node& reduction = view->self.node();
    const auto* args = reduction.args_if<ReduceArgs>();
    if (args == nullptr || view->self.use_count() > 1 ||
        detail::reduced_shape(args->self.shape(), args->dim, false) != view->size)
      return decline();
    return b.rebuild(reduction, {args->self}, ReduceArgs{args->self, args->dim, false});
  }
};

}  // namespace lowering

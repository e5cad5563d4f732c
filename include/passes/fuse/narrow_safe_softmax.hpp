#pragma once

#include "../common.hpp"

namespace lowering {

/// Core ATen's attention looks through all scores for rows that are minus infinity throughout, to give them zeros.
/// Scores are a product plus a mask, and only the mask can make them so. Looking at the mask alone usually folds away.
struct NarrowSafeSoftmax {
  using matches = Set<Where>;
  using emits = Set<Any, NotEqual, Where, Reshape, Add, Mul, Softmax>;
  using prefers = Gone<AddTensor>;

  /// where(!any(!(scores == -inf)), 0, softmax(scores))
  Rewrite operator()(Match<Where> choice, Builder<emits> b) const {
    const auto softmax = made_by<Softmax>(choice->other);
    const auto none = made_by<LogicalNot>(choice->condition);
    if (!softmax || !none) return decline();
    const auto any = made_by<Any>((*none)->self);
    if (!any || !is_where_visible((*any)->self, (*softmax)->self)) return decline();
    const Value scores = (*softmax)->self;
    if (!(*any)->keepdim || Any::axes(**any) != Ints{(*softmax)->dim} || choice.result().shape() != scores.shape())
      return decline();
    if (is_product(scores)) return choice->other;

    const auto masked = made_by<Add>(scores);
    if (!masked || !is_product((*masked)->self) || !detail::is_number(choice->self, 0)) return decline();
    const Value mask = raise_rank(b, (*masked)->other, scores.rank());
    const Int axis = (*softmax)->dim;
    const detail::OpenedMask opened(b, mask, b.make<Any>({not_equal(b, mask, -infinity), Ints{axis}, true}));
    return mul(b, b.make<Softmax>({add(b, (*masked)->self, opened.mask), axis}), opened.gate);
  }

 private:
  /// Whether `flags` is !(scores == -inf).
  static bool is_where_visible(Value flags, Value scores) {
    const auto visible = made_by<LogicalNot>(flags);
    if (!visible) return false;
    const auto hidden = made_by<Equal>((*visible)->self);
    return hidden && (*hidden)->self == scores && detail::is_number((*hidden)->other, -infinity);
  }

  static bool is_product(Value x) {
    while (made_by<Reshape>(x)) x = x.node().operand(0);
    return x.node().is<MatMul>();
  }
};

}  // namespace lowering

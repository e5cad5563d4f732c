// Nonzero and non-maximum suppression, for targets that have no operator for them.
#pragma once

#include "../common.hpp"

namespace lowering {

/// Finds the true elements by searching their running count.
struct DecomposeNonzero {
  using removes = Set<Nonzero>;
  using emits = Set<SearchOps, CumSum>;

  Value operator()(Match<Nonzero> places, Builder<emits> b) const { return first_set(b, places->mask, places->count); }
};

/// The boxes take turns. One that is still there hides the later ones that it overlaps.
struct DecomposeNms {
  using removes = Set<Nms>;
  using emits = Set<SearchOps, CumSum, Scan, Slice, Sum, Div, Maximum, LogicalAnd, LogicalNot, TopK, DynamicTopK>;

  Values operator()(Match<Nms> nms, Builder<emits> b) const {
    const Value boxes = nms->boxes, place = arange(b, boxes.size(0));
    const Value is_hidden = greater_equal(b, overlaps(b, boxes), Nms::least_suppressed(nms->threshold));
    const Value hides = logical_and(b, is_hidden, greater(b, place, unsqueeze(b, place, 1)));
    const Value all = full(b, place.shape(), 1, boxes.dtype());
    const Value kept = b.make<Scan>({turn(all.type()), {all}, {cast(b, hides, boxes.dtype()), place}});
    const Value count = reduce<Sum>(b, cast(b, kept, DType::Int32), {0}, false);
    const Size n = boxes.size(0);
    const Value places = n.is_fixed() ? first_set(b, greater(b, kept, 0), n) : top_k(b, kept, n)[1];
    return {where(b, greater(b, count, place), places, 0), count};
  }

 private:
  /// Intersection over union, of each box with each.
  static Value overlaps(Builder<emits> b, Value boxes) {
    require_small_table(boxes.size(0) * boxes.size(0));
    Values shared, sides;
    for (const Int axis : {0, 1}) {
      const Value low = select(b, boxes, 1, axis), high = select(b, boxes, 1, axis + 2);
      const Value start = maximum(b, unsqueeze(b, low, 1), low);
      shared.push_back(maximum(b, sub(b, minimum(b, unsqueeze(b, high, 1), high), start), 0));
      sides.push_back(sub(b, high, low));
    }
    const Value areas = mul(b, sides[0], sides[1]), both = mul(b, shared[0], shared[1]);
    return div(b, both, sub(b, add(b, unsqueeze(b, areas, 1), areas), both));
  }

  /// On flags that are 0 or 1.
  static Subgraph turn(const Type& flags) {
    Subgraph body = std::make_shared<Graph>();
    const AnyBuilder b(*body);
    const Value kept = body->add_input("kept", flags), hides = body->add_input("hides", flags);
    const Value is_there = gather(b, kept, 0, flatten(b, b.input("box", {}, DType::Int32)));
    b.output(mul(b, kept, sub(b, 1, mul(b, hides, is_there))));
    return body;
  }
};

}  // namespace lowering

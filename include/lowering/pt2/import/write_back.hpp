// What a tensor becomes when a view of it is written to.
#pragma once

#include <lowering/ir/set.hpp>

#include "../../../ops/indexing.hpp"

namespace lowering::detail {

/// `value` as it would be stored in a tensor of `type`.
inline Value conformed(AnyBuilder b, Value value, const Type& type) {
  while (value.rank() > type.rank()) value = squeeze(b, value, 0);
  return expand(b, cast(b, value, type.dtype), type.shape);
}

/// For each of `length` places, where its element lies in cat(whole, part), if `part` replaces a stepped slice.
inline Value origins_after_overwriting(AnyBuilder b, const Size& length, const Size& start, const Size& count,
                                       Int step) {
  const auto as_int32 = [&](const Size& size) { return number(b, size, DType::Int32); };
  const Value place = arange(b, length);
  const Value distance = sub(b, place, as_int32(start));
  const Value turn = trunc_div(b, distance, step);
  const Value is_on_a_step = equal(b, mul(b, turn, step), distance);
  const Value has_begun = greater_equal(b, distance, 0);
  const Value is_inside = logical_and(b, has_begun, less(b, turn, as_int32(count)));
  const Value is_written = logical_and(b, is_on_a_step, is_inside);
  return where(b, is_written, add(b, turn, as_int32(length)), place);
}

/// `whole`, with the elements that `cut` selects replaced by `part`. The slice cuts at most one axis.
inline Value overwrite(AnyBuilder b, Value whole, const SliceArgs& cut, Value part) {
  for (Int axis = 0; axis < whole.rank(); ++axis) {
    if (!cut.cuts(axis)) continue;
    const Size start = cut.starts[axis], count = cut.sizes[axis], length = whole.size(axis);
    if (!start.is_fixed() && is_fixed({count, length})) {  // no size depends on where it starts
      const Value offsets = mul(b, arange(b, count), cut.steps[axis]);
      return b.make<Scatter>({whole, axis, add(b, offsets, number(b, start, DType::Int32)), part});
    }
    if (cut.steps[axis] == 1) {
      const Size end = start + count;
      return cat(b, {slice(b, whole, axis, 0, start), part, slice(b, whole, axis, end, length - end)}, axis);
    }
    if (!is_fixed({start, count, length})) {
      const Value both = cat(b, {whole, part}, axis);
      return gather(b, both, axis, origins_after_overwriting(b, length, start, count, cut.steps[axis]));
    }
    require_small_table(count);
    Ints targets = iota(count.fixed());
    for (Int& target : targets) target = start.fixed() + target * cut.steps[axis];
    return b.make<Scatter>({whole, axis, b.integers(targets), part});
  }
  return part;
}

/// What the first operand of `view` becomes when its result is set to `written`. Of repeated places, the last wins.
inline Value write_through(AnyBuilder b, const Node& view, Value written) {
  const Value base = view.operand(0);
  if (view.is<Reshape>()) return reshape(b, written, base.shape());
  if (view.is<Permute>()) return permute(b, written, inverse(Match<Permute>(view)->dims));
  if (view.is<Slice>()) return overwrite(b, base, *Match<Slice>(view), written);
  require(view.is<Gather>(), {"it writes to a view whose elements overlap (", view.op().name, "); clone() it first"});
  const Match<Gather> picks(view);
  const Value source = merge_axes(b, written, picks->dim, picks->dim + picks->index.rank());
  return b.make<Scatter>({base, picks->dim, flatten(b, picks->index), source});
}

/// False only if no two elements of a view can lie at one address.
inline bool may_overlap(const Shape& sizes, const Shape& strides) {
  Size span = 1;
  for (const Int axis : ascending_order(example_sizes(strides))) {  // any order would do for the proof
    if (sizes[axis] == 1) continue;
    if (!never_above(span, strides[axis])) return true;
    span = span + (sizes[axis] - 1) * strides[axis];
  }
  return false;
}

/// A write to a view that may show an element of `whole` several times. `places` has each one's offset in `whole`.
struct WriteAtPlaces {
  Value whole, places, old, written;

  /// Where places repeat, only a write whose order cannot matter is taken.
  Value result(AnyBuilder b, bool places_may_repeat) const {
    if (!places_may_repeat || is_one_number(written) ||
        (is_any<Clamp, Abs>(written.node()) && written.node().operand(0) == old))
      return scattered(b, whole, written, "");
    const auto choice = made_by<Where>(written);
    require(choice && (*choice)->other == old && element_count((*choice)->self.shape()) == 1,
            {"it writes to a view whose elements overlap, so the result depends on the order of the writes; clone() it "
             "first"});
    const Value chosen = expand(b, cast(b, (*choice)->condition, DType::Int32), places.shape());
    const Value hits = scattered(b, full(b, whole.shape(), 0, DType::Int32), chosen, "amax");
    const Value is_hit = greater(b, hits, 0);
    return where(b, is_hit, reshape(b, (*choice)->self, {}), whole);
  }

 private:
  static bool is_one_number(Value x) {
    return x.node().is<Fill>() || (x.node().is<Expand>() && element_count(x.node().operand(0).shape()) == 1);
  }

  Value scattered(AnyBuilder b, Value target, Value source, const std::string& reduce) const {
    return reshape(b, b.make<Scatter>({flatten(b, target), 0, flatten(b, places), flatten(b, source), reduce}),
                   target.shape());
  }
};

}  // namespace lowering::detail

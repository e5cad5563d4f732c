// Moves for the passes that run after quantizing. Each keeps the scale of its operand, and does a constant's at once.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

inline Value viewed(Builder<Reshape> b, Value x, const Shape& shape) {
  if (made_by<Reshape>(x)) x = x.node().operand(0);
  if (x.shape() == shape) return x;
  const SharedQuantization& q = x.type().quantization;
  if (is_constant(x) && (!q || q->per_tensor()))
    return b.constant(Match<Constant>(x.node())->data.reshaped(fixed(shape)), q);
  return b.make<Reshape>({x, shape}, q);
}

inline Value viewed_at_rank(Builder<Reshape> b, Value x, Int rank) {
  return x.rank() == rank ? x : viewed(b, x, with_rank(x.shape(), rank));
}

/// [1, all before the axis, the axis, all after it]
inline Shape shape_around(const Shape& shape, Int axis) {
  return {1, element_count(shape.first(axis)), shape[axis], element_count(shape.from(axis + 1))};
}

inline Value broadcast_to(Builder<Set<Expand, Reshape>> b, Value x, const Shape& shape) {
  x = viewed_at_rank(b, x, shape.length());
  if (x.shape() == shape) return x;
  const SharedQuantization& q = x.type().quantization;
  if (is_constant(x)) return b.constant(Match<Constant>(x.node())->data.expanded(fixed(shape)), q);
  return b.make<Expand>({x, shape}, q);
}

/// The results of a node like `model`, viewed in the shapes of its own.
inline Values redone(Builder<Set<SameOps, Reshape>> b, const Node& model, const Values& operands, std::any args = {}) {
  Values results = b.rebuild(model, operands, std::move(args), model.result().type().quantization);
  for (Int i = 0; i < results.length(); ++i) results[i] = viewed(b, results[i], model.result(i).shape());
  return results;
}

/// The same pad, as concatenations with constants.
inline Value joined_with_borders(Builder<Cat> b, Match<Pad> padded) {
  Value x = padded->self;
  const SharedQuantization q = x.type().quantization;
  const Tensor number = Tensor::of_scalar(padded->value, x.dtype());
  const LazyTensor filler(q ? quantized(number, *q, range_of(q->storage)) : number);
  for (Int axis = 0; axis < x.rank(); ++axis) {
    const auto border = [&](Int width) {
      return width > 0 ? Values{b.constant(filler.expanded(fixed(x.shape().with(axis, width))), q)} : Values{};
    };
    Values parts = border(padded->before[axis]) + Values{x};
    parts.append(border(padded->after[axis]));
    if (parts.length() > 1) x = b.make<Cat>({parts, axis}, q);
  }
  return x;
}

/// The same op on one axis, such as a flip, along the width of an image.
inline Value along_the_width(Builder<Set<SameOps, Reshape>> b, const Node& node) {
  const auto& [x, axis] = node.args<AxisArgs>();
  const Value image = viewed(b, x, shape_around(x.shape(), axis));
  return redone(b, node, {image}, AxisArgs{image, 2})[0];
}

}  // namespace lowering::detail

// Takes tensors without elements out of a graph. Some runtimes take an empty slice for a whole one, or fail on it.
#pragma once

#include "../common.hpp"

namespace lowering {

/// An empty tensor is a constant. Whatever reads it then folds, or drops it.
/// One with a dynamic size cannot be a constant, so it is refused unless its readers come to do without it.
struct RemoveEmptyTensors {
  using matches = Set<EmptyResult>;
  using emits = Set<>;

  Value operator()(const Node& node, Builder<emits> b) const {
    if (node.is<Slice>() && !is_fixed(node.result().shape()))
      b.refuse(node, "an empty slice needs fixed sizes; fix them with --dim INPUT:AXIS=N");
    return b.constant(Tensor(node.types()[0].dtype, fixed(node.types()[0].shape)));
  }
};

/// What is padded, summed or multiplied out of an empty tensor with a dynamic size needs only its shape.
struct SkipEmptyOperands {
  using matches = Set<Pad, Sum, Any, MatrixOps>;
  using emits = Set<Expand, Reshape>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const Shape& operand = node.operand(0).shape();
    if (is_fixed(operand) || !operand.contains(0) || EmptyResult::matches(node)) return decline();
    const Type& type = node.result().type();
    if (!node.is<Linear>())
      return full(b, type.shape, node.is<Pad>() ? Match<Pad>(node)->value : Scalar(0), type.dtype);
    const Match<Linear> layer(node);
    if (layer->bounds != Range{}) return decline();
    return layer->bias ? expand(b, *layer->bias, type.shape) : full(b, type.shape, 0, type.dtype);
  }
};

}  // namespace lowering

#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A table or a weight that is larger than the buffers which every GPU has.
struct WeightBeyondABuffer : Form<AnyOp> {
  static constexpr Int limit = 1 << 27;

  static bool matches(const Node& node) {
    if (!node.is<Linear>() && (!node.is<Gather>() || Match<Gather>(node)->dim != 0)) return false;
    const LazyTensor* data = unquantized_data(node.operand(node.is<Linear>() ? 1 : 0));
    return data != nullptr && data->byte_size() > limit && data->shape()[0] > 1;
  }
};

/// A weight that no buffer holds is halved by rows. So a table that is tied to a layer is still stored once.
struct SplitLargeWeights {
  using matches = Set<WeightBeyondABuffer>;
  using emits = Set<Linear, Gather, Slice, Cat, Reshape, Minimum, Maximum, Sub, Less, Where>;
  static constexpr Stage stage = Stage::Quantize;

  Value operator()(const Node& node, Builder<emits> b) const {
    return node.is<Linear>() ? halved(Match<Linear>(node), b) : halved(Match<Gather>(node), b);
  }

 private:
  static Value rows_of(Builder<emits> b, Value weight, Int first, Int count) {
    const LazyTensor& data = *unquantized_data(weight);
    const Ints zeros = Ints::filled(weight.rank(), 0), ones = Ints::filled(weight.rank(), 1);
    return b.constant(data.sliced(zeros.with(0, first), data.shape().with(0, count), ones));
  }

  static Value halved(Match<Linear> layer, Builder<emits> b) {
    const Int rows = layer->weight.size(0).fixed(), half = rows / 2;
    const auto part = [&](Int first, Int count) {
      const OptionalValue bias = layer->bias ? OptionalValue(slice(b, *layer->bias, 0, first, count)) : std::nullopt;
      return b.make<Linear>({layer->input, rows_of(b, layer->weight, first, count), bias, layer->bounds});
    };
    return cat(b, {part(0, half), part(half, rows - half)}, layer->input.rank() - 1);
  }

  static Value halved(Match<Gather> picks, Builder<emits> b) {
    const Int rows = picks->self.size(0).fixed(), half = rows / 2;
    const Value index = picks->index;
    const Value front = gather(b, rows_of(b, picks->self, 0, half), 0, minimum(b, index, half - 1));
    const Value back = gather(b, rows_of(b, picks->self, half, rows - half), 0, sub(b, maximum(b, index, half), half));
    const Shape by_row = index.shape() + Shape::filled(picks->self.rank() - 1, 1);
    return where(b, reshape(b, less(b, index, half), by_row), front, back);
  }
};

LOWERING_PASSES(SplitLargeWeights)

}  // namespace lowering

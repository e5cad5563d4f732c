// Integer weights in the forms that the accelerator loads.
#pragma once

#include "../../../passes/quantize/lower_scaled_integers.hpp"
#include "misread_weights.hpp"

namespace lowering {

/// A linear layer whose weight is dequantized with a scale for each row, or with one for all, and no zero point.
struct LinearOnDequantized : Form<Linear> {
  static bool matches(Match<Linear> layer) {
    if (!detail::gpu::is_dequantized(layer->weight)) return false;
    const Quantization& q = *layer->weight.node().operand(0).type().quantization;
    const bool is_narrow = q.storage == DType::Int8 || q.storage == DType::Int4;
    return is_narrow && detail::all_are(q.zero_points, 0) && (q.per_tensor() || (q.axis == 0 && q.block_size == 1));
  }
};

/// A lookup in a table of int4, on which the accelerator crashes.
struct LookUpInInt4 : Form<LookUpRows> {
  static bool matches(Match<LookUpRows> picks) { return picks->table.dtype() == DType::Int4; }
};

/// A linear layer reads its integers itself. The accelerator then computes in float, and only a CPU rounds the input.
struct ReadIntegerWeightsDirectly {
  using matches = Set<LinearOnDequantized, LookUpInInt4>;
  using emits = Set<DynamicLinear, LookUpRows, Reshape, Add, Mul>;
  static constexpr bool handles_quantized_types = true;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Quantize;

  Value operator()(Match<LinearOnDequantized> layer, Builder<emits> b) const {
    const ScaledIntegersArgs weight = detail::taken_apart(b, layer->weight.node().operand(0));
    return b.make<DynamicLinear>({layer->input, weight.integers, weight.scales, layer->bias, layer->bounds});
  }

  /// Each block becomes a row of int8.
  Value operator()(Match<LookUpInInt4> picks, Builder<emits> b) const {
    const Int runs = picks->scales.size(0).fixed(), length = detail::run_length(picks->table, picks->scales);
    const Value table = b.constant(unquantized_data(picks->table)->cast(DType::Int8).reshaped({runs, length}));
    const Value scales = b.constant(unquantized_data(picks->scales)->cast(DType::Float32));
    const Value index = detail::runs_of_rows(b, picks->index, runs / picks->table.size(0).fixed());
    return reshape(b, b.make<LookUpRows>({table, scales, index}), picks.result().shape());
  }
};

/// A constant below rank 4 that is dequantized, with its scales along the first axis if it has several.
struct DequantizedBelowRankFour : Form<Requantize> {
  static bool matches(Match<Requantize> change) {
    const Value weight = change->self;
    if (!detail::gpu::is_dequantized(change.result()) || weight.rank() == 0 || weight.rank() >= 4) return false;
    return weight.type().quantization->per_tensor() || weight.type().quantization->axis == 0;
  }
};

/// The accelerator fails to load such a constant, unless it has the rank of a convolution's weight.
struct DequantizeAtRankFour {
  using matches = Set<DequantizedBelowRankFour>;
  using emits = Set<Requantize, Reshape>;
  static constexpr bool handles_quantized_types = true;
  using prefers = Ran<ReadIntegerWeightsDirectly>;
  static constexpr Stage stage = Stage::Quantize;

  Value operator()(Match<DequantizedBelowRankFour> change, Builder<emits> b) const {
    const Match<Constant> stored(change->self.node());
    const Ints shape = stored->data.shape();
    const LazyTensor kernel =
        stored->data.reshaped(shape.first(1) + Ints::filled(4 - shape.length(), 1) + shape.from(1));
    return reshape(b, requantize(b, b.constant(kernel, stored->quantization), nullptr), change.result().shape());
  }
};

LOWERING_PASSES(ReadIntegerWeightsDirectly, DequantizeAtRankFour)

}  // namespace lowering

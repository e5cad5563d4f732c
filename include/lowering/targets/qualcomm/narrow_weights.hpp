// The NPU's compiler widens a weight that the file dequantizes to float16. It keeps one in int8 or int4 only for a
// linear layer on tensors that are declared float16, and no CPU has a kernel for that.
#pragma once

#include <lowering/formats/tflite/encoders.hpp>

#include "../../../passes/common.hpp"

namespace lowering {

/// A linear layer on a quantized weight, whose other tensors the file casts to float16 and back.
struct HalfLinear : Linear {};

/// Gives that form to each linear layer whose weight is stored in integers, if the file need not run on a CPU.
struct KeepWeightsNarrow {
  using matches = Set<Linear>;
  using emits = Set<HalfLinear>;
  using never_adds = Set<AnyForm>;
  using prefers = Gone<PerChannelDequantize>;
  static constexpr Stage stage = Stage::Finish;

  static bool is_wanted(const Setup& setup) { return setup.options.device_only; }

  /// SplitPerChannelDequantize has left the weight as its integers times the scales of its rows.
  Rewrite operator()(Match<Linear> layer, Builder<emits> b) const {
    const auto scaled = made_by<Mul>(layer->weight);
    if (!scaled || !made_by<Requantize>((*scaled)->self) || (layer->bias && unquantized_data(*layer->bias) == nullptr))
      return decline();
    const auto integers = made_by<Constant>((*scaled)->self.node().operand(0));
    const Value scales = (*scaled)->other;
    if (!integers || unquantized_data(scales) == nullptr || scales.shape() != Shape{layer->weight.size(0), 1})
      return decline();
    const Quantization& unit = *(*integers)->quantization;
    if (unit.scales != Reals{1} || unit.zero_points != Ints{0} || unit.storage > DType::Int8 ||
        unit.storage == DType::UInt8)
      return decline();
    const Reals by_row = unquantized_data(scales)->load().reals();
    LinearArgs args = *layer;
    args.weight = b.constant((*integers)->data, share({unit.storage, by_row, Ints::filled(by_row.length(), 0)}));
    return b.make<HalfLinear>(args);
  }
};

namespace detail::tflite {

inline void add_half_linear(Match<HalfLinear> layer, Writer& w) {
  const int32_t input = w.add_step(Code::Cast, {w.tensor(layer->input)}, Type{DType::Float16, layer->input.shape()});
  const int32_t bias = layer->bias ? w.constant(unquantized_data(*layer->bias)->cast(DType::Float16)) : -1;
  const FullyConnectedOptions options{activation(layer->bounds), {}, layer->input.rank() != 2};
  const int32_t result =
      w.add_step(Code::FullyConnected, {input, w.tensor(layer->weight), bias},
                 Type{DType::Float16, layer.result().shape()}, {FullyConnectedOptions::tag, options});
  w.add_step(Code::Cast, {result}, Indices{w.tensor(layer.result())});
}

}  // namespace detail::tflite

LOWERING_PASSES(KeepWeightsNarrow)

}  // namespace lowering

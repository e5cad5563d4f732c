// Layers and tables whose weights the accelerator misreads, as of LiteRT 2.4.1.
#pragma once

#include "../../../passes/common.hpp"
#include "forms.hpp"

namespace lowering {

namespace detail::gpu {

/// Whether the file holds it as integers, and widens those at run time.
inline bool is_dequantized(Value weight) {
  return made_by<Requantize>(weight) && !weight.type().quantization && is_constant(weight.node().operand(0));
}

/// The accelerator widens float16 as it loads, so to it such a weight is a constant.
inline bool is_computed(Value weight) { return !is_constant(weight) && !made_by<WidenWeights>(weight); }

/// It takes such a convolution for a linear layer, and so overlooks its strides and its groups.
inline bool is_pointwise_on_integers(const Node& node) {
  if (!is_any<NhwcConv2d, DynamicConv2d>(node) || !has_plain_types(node)) return false;
  const Value weight = node.operand(1);
  return weight.type().storage() == DType::Int8 && node.result().type().storage() != DType::Int16 &&
         weight.size(1) == 1 && weight.size(2) == 1;
}

inline Ints stride_of(const Node& conv) {
  return conv.is<DynamicConv2d>() ? Match<DynamicConv2d>(conv)->stride : Match<NhwcConv2d>(conv)->stride;
}

}  // namespace detail::gpu

/// A convolution of one cell with integer weights and a stride. The shortcuts of a quantized ResNet are such.
struct StrideThatTheGpuSkips : Form<AnyOp> {
  static bool matches(const Node& node) {
    return detail::gpu::is_pointwise_on_integers(node) && !detail::all_are(detail::gpu::stride_of(node), 1);
  }
};

/// A convolution in groups whose weights are computed, or are integers of one cell.
struct GroupsThatTheGpuSkips : Form<NhwcConv2d> {
  static bool matches(Match<NhwcConv2d> conv) {
    if (!detail::gpu::has_plain_types(conv.node()) || NhwcConv2d::groups(*conv) == 1) return false;
    return detail::gpu::is_computed(conv->weight) || detail::gpu::is_pointwise_on_integers(conv.node());
  }
};

/// A depthwise layer with several outputs for each channel, and with one cell. With computed weights, it crashes.
struct MultiplierThatTheGpuSkips : Form<NhwcDepthwiseConv2d> {
  static bool matches(Match<NhwcDepthwiseConv2d> conv) {
    if (!detail::gpu::has_plain_types(conv.node()) || conv->weight.size(3) == conv->input.size(3)) return false;
    return detail::gpu::is_computed(conv->weight) || element_count(conv->weight.shape().first(3)) == 1;
  }
};

/// A linear layer with a computed weight and a constant bias. With a dequantized one, the file does not load at all.
struct BiasThatTheGpuSkips : Form<Linear> {
  static bool matches(Match<Linear> layer) {
    if (!detail::gpu::has_plain_types(layer.node()) || layer.result().type().quantization) return false;
    return layer->bias && is_constant(layer.node().operand(2)) && detail::gpu::is_computed(layer->weight) &&
           !detail::gpu::is_dequantized(layer->weight);
  }
};

/// A gather from a constant of 8 or 16 bits that has no scale, on which it crashes.
struct NarrowTable : Form<Gather> {
  static bool matches(Match<Gather> picks) {
    const DType dtype = picks->self.dtype();
    const bool is_narrow = dtype == DType::Int8 || dtype == DType::UInt8 || dtype == DType::Int16;
    return is_narrow && is_constant(picks->self) && detail::gpu::has_plain_types(picks.node());
  }
};

/// Gives each of those a form with the same values, which XNNPACK takes too.
struct RespellMisreadWeights {
  using matches =
      Set<StrideThatTheGpuSkips, GroupsThatTheGpuSkips, MultiplierThatTheGpuSkips, BiasThatTheGpuSkips, NarrowTable>;
  using emits = Set<SameOps, NhwcConv2d, NhwcDepthwiseConv2d, Linear, Gather, Slice, Cat, Add, Clamp, Cast, Requantize>;
  static constexpr bool handles_quantized_types = true;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<emits>(); }

  Value operator()(const Node& node, Builder<emits> b) const {
    if (node.is<Gather>()) return from_a_wider_table(Match<Gather>(node), b);
    if (node.is<Linear>()) return with_bias_apart(Match<Linear>(node), b);
    if (StrideThatTheGpuSkips::matches(node))
      return node.is<NhwcConv2d>() ? without_stride<NhwcConv2d>(node, b) : without_stride<DynamicConv2d>(node, b);
    if (detail::gpu::is_dequantized(node.operand(1))) return with_float_weights(node, b);
    return node.is<NhwcConv2d>() ? group_by_group(Match<NhwcConv2d>(node), b) : on_repeated_channels(node, b);
  }

 private:
  /// int8 is only given a scale, so that the table stays small.
  static Value from_a_wider_table(Match<Gather> picks, Builder<emits> b) {
    const LazyTensor& table = *unquantized_data(picks->self);
    if (table.dtype() != DType::Int8)
      return cast(b, gather(b, b.constant(table.cast(DType::Int32)), picks->dim, picks->index), table.dtype());
    const SharedQuantization unit = share({DType::Int8, {1}, {0}});
    const Value rows = b.make<Gather>({b.constant(table, unit), picks->dim, picks->index}, unit);
    return cast(b, requantize(b, rows, nullptr), DType::Int8);
  }

  static Value with_bias_apart(Match<Linear> layer, Builder<emits> b) {
    return clamp(b, add(b, b.make<Linear>({layer->input, layer->weight}), layer.node().operand(2)), layer->bounds);
  }

  template <class Convolution>
  static Value without_stride(const Node& node, Builder<emits> b) {
    auto args = *Match<Convolution>(node);
    const Value cells =
        picked_cells(b, args.input, std::exchange(args.stride, {1, 1}), std::exchange(args.padding, {0, 0, 0, 0}));
    return b.rebuild(node, node.operands().with(0, cells), args, node.result().type().quantization)[0];
  }

  /// A depthwise layer of ones. XNNPACK takes neither a slice with steps nor a pool of one cell.
  static Value picked_cells(Builder<emits> b, Value image, const Ints& stride, const Ints& padding) {
    const Int channels = image.size(3).fixed();
    const SharedQuantization q = image.type().quantization;
    const LazyTensor one(Tensor::of_scalar(1, q ? DType::Int8 : image.dtype()));
    const LazyTensor zero(Tensor::of_scalar(0, q ? DType::Int32 : image.dtype()));
    const Value ones = b.constant(one.expanded({1, 1, 1, channels}), q ? share({DType::Int8, {1}, {0}}) : nullptr);
    const Value bias = b.constant(zero.expanded({channels}), q ? share({DType::Int32, q->scales, {0}}) : nullptr);
    return b.make<NhwcDepthwiseConv2d>({image, ones, bias, stride, padding}, q);
  }

  /// That takes more room than a layer for each group would, but a CPU keeps its speed.
  static Value with_float_weights(const Node& conv, Builder<emits> b) {
    const Match<Constant> stored(conv.operand(1).node().operand(0).node());
    const Value weight = b.constant(detail::dequantized(stored->data.load(), *stored->quantization));
    return b.rebuild(conv, conv.operands().with(1, weight))[0];
  }

  static Value on_repeated_channels(const Node& conv, Builder<emits> b) {
    const Value image = conv.operand(0);
    Ints channels = iota(conv.result().size(3).fixed());
    for (Int& channel : channels) channel /= channels.length() / image.size(3).fixed();
    const Value repeated = b.make<Gather>({image, 3, b.integers(channels)}, image.type().quantization);
    return b.rebuild(conv, conv.operands().with(0, repeated), {}, conv.result().type().quantization)[0];
  }

  static Value group_by_group(Match<NhwcConv2d> conv, Builder<emits> b) {
    const Int groups = NhwcConv2d::groups(*conv), outputs = conv->weight.size(0).fixed() / groups;
    const Int inputs = conv->weight.size(3).fixed();
    const SharedQuantization q = conv.result().type().quantization;
    Values parts;
    for (Int group = 0; group < groups; ++group) {
      NhwcConv2dArgs part = *conv;
      part.input = stretch_of(b, conv->input, 3, inputs * group, inputs);
      part.weight = stretch_of(b, conv->weight, 0, outputs * group, outputs);
      if (conv->bias) part.bias = stretch_of(b, conv.node().operand(2), 0, outputs * group, outputs);
      parts.push_back(b.make<NhwcConv2d>(part, q));
    }
    return b.make<Cat>({parts, 3}, q);
  }

  /// A slice that keeps its scales. Only a constant has several, and those lie along `axis`.
  static Value stretch_of(Builder<emits> b, Value x, Int axis, Int first, Int count) {
    const Ints starts = Ints::filled(x.rank(), 0).with(axis, first), sizes = fixed(x.shape()).with(axis, count);
    const Ints steps = Ints::filled(x.rank(), 1);
    SharedQuantization q = x.type().quantization;
    if (!is_constant(x)) return b.make<Slice>({x, to_shape(starts), to_shape(sizes), steps}, q);
    if (q && !q->per_tensor())
      q = share({q->storage, q->scales.from(first).first(count), q->zero_points.from(first).first(count), axis});
    return b.constant(Match<Constant>(x.node())->data.sliced(starts, sizes, steps), q);
  }
};

LOWERING_PASSES(RespellMisreadWeights)

}  // namespace lowering

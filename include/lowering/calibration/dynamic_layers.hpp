// Which layers over ScaledIntegers have an integer kernel, as LiteRT and XNNPACK have them.
#pragma once

#include "../../passes/common.hpp"

namespace lowering::detail {

/// A smaller layer saves less than rounding its input costs.
inline constexpr Int fewest_dynamic_weights = 1024;

/// The scales of the blocks in float16, as the format holds them. Null if one is outside that range.
inline Value block_scales(const BuilderCore& b, Value scales) {
  if (scales.dtype() == DType::Float16) return scales;
  const LazyTensor& data = *unquantized_data(scales);
  Workspace workspace;
  BlockReader reader = data.cast(DType::Float32).blocks(workspace);
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
    for (Int i = 0; i < reader.count(); ++i) {
      const auto scale = load<float>(block.data(), i);
      if (std::isnan(scale) || scale < 0x1p-24F || scale > 0x1p15F) return {};
    }
  }
  return b.constant(data.rounded(DType::Float16));
}

/// Kernels take scales by channel only if they are above zero.
inline bool are_positive(Value scales) {
  const Reals all = unquantized_data(scales)->load().reals();
  return std::all_of(all.begin(), all.end(), [](double scale) { return scale > 0 && std::isfinite(scale); });
}

/// The layer's weight, if it is constant and has no zero points. Otherwise null.
inline const ScaledIntegersArgs* symmetric_weight(Value x) {
  if (!x.node().is<ScaledIntegers>()) return nullptr;
  const auto& weight = x.node().args<ScaledIntegersArgs>();
  return !weight.zero_points && is_constant(weight.integers) && is_constant(weight.scales) ? &weight : nullptr;
}

inline bool is_by_channel(const ScaledIntegersArgs& weight) {
  return weight.scales.size(0) == weight.integers.size(0) && are_positive(weight.scales);
}

/// Whether it is a weight as PT2E quantizes it: int8 with no zero points, and a scale for the whole or for each row.
inline bool is_symmetric_constant(Value x) {
  const SharedQuantization& q = x.type().quantization;
  return q && is_constant(x) && q->storage == DType::Int8 && all_are(q->zero_points, 0) &&
         (q->per_tensor() || (q->axis == 0 && q->block_size == 1));
}

/// Such a weight's integers, and a scale for each row.
inline ScaledIntegersArgs taken_apart(const BuilderCore& b, Value weight) {
  const LazyTensor& integers = Match<Constant>(weight.node())->data;
  const Reals& given = weight.type().quantization->scales;
  const Int rows = integers.shape()[0];
  const Tensor scales(DType::Float32, {rows}, given.length() == rows ? given : Reals::filled(rows, given[0]));
  return {b.constant(integers), b.constant(scales)};
}

/// What the layer gives for `input`, rounded as it runs. Null if there is no such kernel.
inline Value dynamic_linear(Builder<DynamicLinear> b, Match<Linear> layer, Value input) {
  if (is_symmetric_constant(layer->weight)) {
    const ScaledIntegersArgs weight = taken_apart(b, layer->weight);
    return b.make<DynamicLinear>({input, weight.integers, weight.scales, layer->bias, layer->bounds});
  }
  const ScaledIntegersArgs* weight = symmetric_weight(layer->weight);
  if (weight == nullptr) return {};
  Value scales = weight->scales;
  if (!is_by_channel(*weight)) {
    const Int block = run_length(weight->integers, scales), width = weight->integers.size(1).fixed();
    const bool has_kernel =
        weight->integers.dtype() == DType::Int4 && block % 32 == 0 && block < width && width % block == 0;
    scales = has_kernel ? block_scales(b, scales) : Value();
  }
  return scales ? b.make<DynamicLinear>({input, weight->integers, scales, layer->bias, layer->bounds}) : Value();
}

inline Value dynamic_convolution(Builder<DynamicConv2d> b, Match<NhwcConv2d> conv) {
  if (IrregularPadding::matches(conv.node()) || !conv->bias || NhwcConv2d::groups(*conv) > 1) return {};
  const auto with = [&](const ScaledIntegersArgs& weight) {
    return b.make<DynamicConv2d>({conv->input, weight.integers, weight.scales, conv->bias, conv->stride, conv->padding,
                                  conv->dilation, conv->bounds});
  };
  if (is_symmetric_constant(conv->weight)) return with(taken_apart(b, conv->weight));
  const ScaledIntegersArgs* weight = symmetric_weight(conv->weight);
  return weight != nullptr && weight->integers.dtype() == DType::Int8 && is_by_channel(*weight) ? with(*weight)
                                                                                                : Value();
}

/// Replaces the layer by one that rounds its input as it runs. False if there is no kernel for that.
inline bool make_dynamic(const Node& layer, Graph& graph) {
  const Builder<Set<DynamicLinear, DynamicConv2d>> b(graph, layer.source());
  Value dynamic;
  if (layer.is<Linear>()) dynamic = dynamic_linear(b, Match<Linear>(layer), layer.operand(0));
  if (layer.is<NhwcConv2d>()) dynamic = dynamic_convolution(b, Match<NhwcConv2d>(layer));
  if (!dynamic) return false;
  graph.replace(layer.result(), dynamic);
  graph.erase_if_unused(layer);
  return true;
}

}  // namespace lowering::detail

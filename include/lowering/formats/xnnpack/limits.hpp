// What XNNPACK refuses or gets wrong among the ops that it has. Each reason is a clause about the delegate.
#pragma once

#include "../../../passes/shared/kernel_limits.hpp"
#include "../../../passes/shared/lower_bounds.hpp"

namespace lowering::detail::xnnpack {

inline Int dynamic_axes(const Shape& shape) {
  return std::count_if(shape.begin(), shape.end(), [](const Size& size) { return !size.is_fixed(); });
}

/// The delegate's one mean is over the two axes before the last. This is the operand as such an image, if the axes are
/// neighbours.
inline std::optional<Shape> image_for_mean(const ReduceArgs& mean) {
  Ints axes = detail::reduced_axes(mean.dim, mean.self.rank());
  std::sort(axes.begin(), axes.end());
  const Shape& shape = mean.self.shape();
  if (axes.back() - axes[0] + 1 != axes.length()) return std::nullopt;
  if (shape.length() == 4 && axes == Ints{1, 2}) return shape;
  return Shape{element_count(shape.first(axes[0])), element_count(shape.picked(axes)), 1,
               element_count(shape.from(axes.back() + 1))};
}

/// Whether the operand is that image already, so that the mean needs no reshapes around it.
inline bool is_mean_of_image(const ReduceArgs& mean) {
  return mean.dim.size() == 2 && image_for_mean(mean) == mean.self.shape();
}

inline std::string lack_of_types(const Node& node) {
  constexpr Int highest_rank = 6;
  const bool is_layer = detail::weight_channel_axis(node).has_value() || is_any<DynamicLinear, DynamicConv2d>(node);
  if (ranges::all_of(node.operands(), &is_constant)) return "it takes no op on constants alone";
  for (const Value value : node.operands() + node.results()) {
    const Type& type = value.type();
    const auto may_be_empty = [](const Size& size) { return size.range().low < 1; };
    if (std::any_of(type.shape.begin(), type.shape.end(), may_be_empty)) return "it takes nothing that may be empty";
    if (type.rank() > highest_rank) return "it has no rank above 6";
    if (is_constant(value) && is_layer && value != node.operand(0)) continue;
    if (type.rank() == 0 && !is_constant(value)) return "it has no tensors of rank 0";
    const bool is_int8 = type.quantization && type.storage() == DType::Int8 && type.quantization->per_tensor();
    if (!is_int8 && type.storage() != DType::Float32) return detail::text({"it has no ", type.storage()});
  }
  return {};
}

inline std::string lack_of_dynamic_layer(const Node& node) {
  const Value weight = node.operand(1), scales = node.operand(2);
  if (!ranges::all_of(node.operands().from(1), &is_constant)) return "it packs constants only";
  const Int run = detail::run_length(weight, scales);
  const bool is_int4 = weight.dtype() == DType::Int4, has_blocks = scales.size(0) != weight.size(0);
  if (is_int4 && (!node.is<DynamicLinear>() || run % 2 != 0)) return "it has int4 only for linear layers of even width";
  if (has_blocks) return is_int4 && run % 32 == 0 ? "" : "it has blocks only of int4, and in multiples of 32";
  const Reals each = unquantized_data(scales)->load().reals();
  const auto is_usable = [](double scale) { return scale > 0 && std::isnormal(static_cast<float>(scale)); };
  return ranges::all_of(each, is_usable) ? "" : "it takes positive scales only";
}

inline std::string lack_of_shapes(const Node& node) {
  const Shape& shape = node.result().shape();
  if (node.is<Reshape>() && dynamic_axes(shape) > 1) return "it infers one size at most";
  if (is_any<Slice, Expand>(node) && !is_fixed(shape + node.operand(0).shape()))
    return "it has that for fixed sizes only";
  if (node.is<Slice>() && (SteppedSlice::matches(Match<Slice>(node)) || !is_fixed(Match<Slice>(node)->starts)))
    return "it has slices only at fixed places and without steps";
  if (node.is<Cat>() && node.operand_count() < 2) return "it joins two parts at least";
  if (node.is<Softmax>() && InnerSoftmax::matches(Match<Softmax>(node)))
    return "it has a softmax along the last axis only";
  if (node.is<Linear>() && node.operand(0).rank() < 2) return "it multiplies no vectors";
  if (node.is<MeanDim>()) {
    const std::optional<Shape> image = image_for_mean(*Match<MeanDim>(node));
    if (!image) return "it has a mean only over neighbouring axes";
    const bool is_reshaped = !is_mean_of_image(*Match<MeanDim>(node));
    if (is_reshaped && std::max(dynamic_axes(*image), dynamic_axes(shape)) > 1) return "it infers one size at most";
  }
  if (const auto* pool = node.args_if<NhwcPool2dArgs>()) {
    const bool skips = pool->stride[0] > pool->kernel_size[0] || pool->stride[1] > pool->kernel_size[1];
    if (skips || product(pool->kernel_size) == 1) return "it has no pool of one cell, or with gaps between its windows";
  }
  return {};
}

inline std::string lack_of_scales(const Node& node) {
  using detail::scale_of;
  const Value x = node.operand(0), result = node.result();
  if (!x.type().quantization || !result.type().quantization) return {};
  if (node.is<Expand>()) return "it expands floats only";
  if (node.is<Gelu>() && Match<Gelu>(node)->approximate == "tanh") return "it approximates GELU for floats only";
  const auto is_within = [&](double scale, double low, double high) {
    return scale / scale_of(result) >= low && scale / scale_of(result) < high;
  };
  bool fits = true;
  if (is_any<Add, ClampedAdd, Sub>(node))
    fits = is_within(scale_of(x), 0x1p-10, 0x1p7) && is_within(scale_of(node.operand(1)), 0x1p-10, 0x1p7);
  if (node.is<Mul>()) fits = is_within(scale_of(x) * scale_of(node.operand(1)), 0x1p-16, 0x1p7);
  if (is_any<Requantize, MeanDim>(node)) fits = is_within(scale_of(x), 0x1p-8, 0x1p7);
  if (node.is<LeakyRelu>()) {
    const double slope = std::abs(Match<LeakyRelu>(node)->negative_slope);
    fits = is_within(scale_of(x), 0x1p-8, 0x1p6) && is_within(scale_of(x) * slope, 0x1p-8, 0x1p6);
  }
  if (detail::weight_channel_axis(node)) fits = detail::rescaling_of(node) < 0x1p7;
  return fits ? "" : "the scales of its inputs and its result are too far apart";
}

inline std::string lack_of(const Node& node) {
  if (node.operand_count() == 0) return "it has no such op";
  if (std::string reason = lack_of_types(node); !reason.empty()) return reason;
  if (is_any<DynamicLinear, DynamicConv2d>(node)) return lack_of_dynamic_layer(node);
  const Values operands = node.operands();
  if (is_any<NhwcConvolutions, NhwcTransposeConv2d>(node) && !ranges::all_of(operands.from(1), &is_constant))
    return "it packs constants only";
  if (node.is<Rsqrt>() && !operands[0].type().quantization && RsqrtOfPossibleZero::matches(Match<Rsqrt>(node)))
    return "it gives NaN for 0";
  if (std::string reason = lack_of_shapes(node); !reason.empty()) return reason;
  return lack_of_scales(node);
}

}  // namespace lowering::detail::xnnpack

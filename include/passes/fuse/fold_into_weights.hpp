#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "../shared/scales.hpp"
#include "lookback.hpp"

namespace lowering {

/// conv(x, w, b) * s + t  becomes  conv(x, w * s, b * s + t), for constants s and t that vary only by channel.
///
/// That is how a batch norm disappears. It applies to linear layers too, and only if nothing else reads the result.
/// The weights are not touched here: the factor waits in the constant until it is streamed out.
struct FoldIntoWeights {
  using matches = Set<Mul, Add>;
  using emits = Set<SameOps>;
  using prefers = Set<Gone<BatchNorm, Conv2d>, Simplified,
                      Ran<MergeCommonSubexpressions, SimplifyProducts, RecomposeGelu, RecomposeHardSwish>>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    for (const auto& [x, constant] : detail::either_order(node.operand(0), node.operand(1))) {
      const Ints varying = detail::real_axes(constant.shape());
      if (unquantized_data(constant) == nullptr || varying.size() > 1 || x.shape() != node.result().shape()) continue;
      const detail::Lookback back(
          x, varying.empty() ? std::nullopt : std::optional(varying[0] + x.rank() - constant.rank()));
      if (!back.is_exclusive() || !is_any<Layers>(back.producer())) continue;
      const Tensor values = unquantized_data(constant)->load();
      if (const Value folded = fold(back.producer(), values.reshaped({values.count()}), node.is<Mul>(), b))
        return back.replay(b, folded);
    }
    return decline();
  }

 private:
  using Layers = Set<Linear, NhwcConvolutions, NhwcTransposeConv2d>;

  /// The layer with the factor or the term folded in, or null if the layer cannot take it.
  static Value fold(const Node& layer, const Tensor& values, bool multiplies, Builder<emits> b) {
    Range bounds;
    visit_args<Linear, NhwcConvolutions>(layer, [&](const auto& args) { bounds = args.bounds; });
    Value weight = layer.operand(1);
    OptionalValue bias = layer.operand_count() > 2 ? OptionalValue(layer.operand(2)) : std::nullopt;
    if (bounds != Range{} || (bias && unquantized_data(*bias) == nullptr)) return {};

    if (multiplies) {
      if (!can_scale(weight, values)) return {};
      const Ints shape =
          layer.is<NhwcDepthwiseConv2d>() ? values.shape() : values.shape() + Ints::filled(weight.rank() - 1, 1);
      const LazyTensor scaled = unquantized_data(weight)->scaled(values.reshaped(shape));
      if (!stays_in_range(scaled, *detail::weight_channel_axis(layer), values)) return {};
      weight = b.constant(scaled);
    }
    if (bias || !multiplies) {
      const Tensor zeros(values.dtype(), {layer.result().size(-1).fixed()});
      const Tensor old = bias ? unquantized_data(*bias)->load() : zeros;
      const Tensor changed = detail::combine(old, values, zeros, multiplies ? Mul::of : Add::of, nullptr);
      if (!detail::is_finite(detail::range_of(changed))) return {};
      bias = b.constant(changed);
    }
    const std::any args = edited_args<Layers>(layer, [&](auto& each) { each.bias = bias; });
    return b.rebuild(layer, bias ? Values{layer.operand(0), weight, *bias} : Values{layer.operand(0), weight}, args)[0];
  }

  /// No weight may overflow, and no channel of float16 sink below its normal numbers. Reading a large float32 weight
  /// would double the time, so under a factor of 2^10 it is taken to be below 2^118.
  static bool stays_in_range(const LazyTensor& scaled, Int axis, const Tensor& factors) {
    constexpr Int cheap_to_read = 256;
    const bool is_float16 = scaled.dtype() == DType::Float16;
    if (scaled.count() == 0 || (!is_float16 && scaled.count() > cheap_to_read && largest_factor(scaled) <= 0x1p10))
      return true;
    detail::Workspace workspace;
    const Reals peaks = detail::channel_peaks(scaled.rounded(DType::Float32), axis, workspace);
    for (Int i = 0; i < peaks.length(); ++i) {
      const bool shrinks = std::abs(factors.real(i % factors.count())) < 1;
      if (peaks[i] > highest_of(scaled.dtype()) || (is_float16 && shrinks && peaks[i] > 0 && peaks[i] < 0x1p-14))
        return false;
    }
    return true;
  }

  static double largest_factor(const LazyTensor& weight) {
    double product = 1;
    for (const detail::Walk& scale : weight.view().walks.from(1)) {
      const auto [lowest, highest] = std::minmax_element(scale.factors->begin(), scale.factors->end());
      product *= std::max({-*lowest, *highest, 1.0F});
    }
    return product;
  }

  /// Scaling a large weight that something else reads would store it twice.
  static bool can_scale(Value weight, const Tensor& factors) {
    constexpr Int cheap_to_repeat = 1 << 14;
    const Reals reals = factors.reals();
    if (unquantized_data(weight) == nullptr || !ranges::all_of(reals, [](double x) { return std::isfinite(x); }))
      return false;
    return weight.dtype() != DType::Float64 &&
           (weight.use_count() == 1 || unquantized_data(weight)->count() <= cheap_to_repeat);
  }
};

}  // namespace lowering

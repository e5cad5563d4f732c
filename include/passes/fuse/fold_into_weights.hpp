// conv(x, w, b) * s + t  becomes  conv(x, w * s, b * s + t), for constants s and t that vary only by channel.
//
// That is how a batch norm disappears. It applies to linear layers too, and only if nothing else reads the result.
// The weights are not touched here: the factor waits in the constant until it is streamed out.
#pragma once

#include "lookback.hpp"

namespace lowering {

struct FoldIntoWeights {
  using matches = Set<Mul, Add>;
  using emits = Set<SameOps>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    for (const auto& [x, constant] : detail::either_order(node.operand(0), node.operand(1))) {
      const Ints varying = detail::real_axes(constant.shape());
      if (constant_data(constant) == nullptr || varying.size() > 1 || x.shape() != node.result().shape()) continue;
      const detail::Lookback back(
          x, varying.empty() ? std::nullopt : std::optional(varying[0] + x.rank() - constant.rank()));
      if (!back.is_exclusive() || !is_any<Linear, NhwcConvolutions, NhwcTransposeConv2d>(back.producer())) continue;
      const Tensor values = constant_data(constant)->load();
      if (const Value folded = fold(back.producer(), values.reshaped({values.count()}), node.is<Mul>(), b))
        return back.replay(b, folded);
    }
    return decline();
  }

 private:
  /// Null if the layer cannot take it.
  static Value fold(const Node& layer, const Tensor& values, bool multiplies, Builder<emits> b) {
    std::any args = layer.erased_args();
    const Fields fields = layer.op().fields(args);
    const Range* bounds = detail::field_called<Range>(fields, "bounds");
    Value& weight = *detail::field_called<Value>(fields, "weight");
    OptionalValue& bias = *detail::field_called<OptionalValue>(fields, "bias");
    if ((bounds != nullptr && *bounds != Range{}) || (bias && constant_data(*bias) == nullptr)) return {};

    if (multiplies) {
      if (!can_scale(weight, values)) return {};
      const Ints shape =
          layer.is<NhwcDepthwiseConv2d>() ? values.shape() : values.shape() + Ints::filled(weight.rank() - 1, 1);
      weight = b.constant(constant_data(weight)->scaled(values.reshaped(shape)));
    }
    if (bias || !multiplies) {
      const Tensor zeros(values.dtype(), {layer.result().size(-1).fixed()});
      const Tensor old = bias ? constant_data(*bias)->load() : zeros;
      bias = b.constant(detail::combine(old, values, zeros, multiplies ? Mul::of : Add::of, nullptr));
    }
    return b.rebuild(layer, bias ? Values{layer.operand(0), weight, *bias} : Values{layer.operand(0), weight}, args)[0];
  }

  /// Scaling a large weight that something else reads would store it twice.
  static bool can_scale(Value weight, const Tensor& factors) {
    constexpr Int cheap_to_repeat = 1 << 14;
    const Reals reals = factors.reals();
    if (constant_data(weight) == nullptr ||
        !std::all_of(reals.begin(), reals.end(), [](double x) { return std::isfinite(x); }))
      return false;
    return weight.dtype() != DType::Float64 &&
           (weight.use_count() == 1 || constant_data(weight)->count() <= cheap_to_repeat);
  }
};

}  // namespace lowering

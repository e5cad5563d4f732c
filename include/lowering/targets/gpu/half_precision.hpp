// Phones compute in float16, where the square of 256 is infinite, and so is float32's lowest number. Norms and
// variances divide by their largest element before they square, and masks stay finite.
#pragma once

#include "../../../passes/shared/masks.hpp"
#include "../../../passes/shared/spelled_norms.hpp"

namespace lowering {

/// Keeps the squares of norms, and masked logits, within float16.
struct FitInHalfPrecision {
  using emits = Set<Abs, Amax, Maximum, Div, Mul, Add, MeanDim, Rsqrt, Reshape, SameOps>;
  using prefers =
      Set<Gone<LayerNorm, GroupNorm, Var, Attention>, Ran<DecomposeRmsNorm, DecomposeNormsForIntegers, FoldConstants>>;
  static constexpr Stage stage = Stage::Optimize;
  static constexpr bool is_safeguard = true;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  PassResult operator()(Graph& graph) const {
    bool changed = false;
    const auto replace = [&](Value old, Value replacement) {
      graph.replace(old, replacement);
      graph.erase_if_unused(old.node());
      changed = true;
    };
    for (const Node* root : graph.nodes_of<Rsqrt>()) {
      const std::optional<detail::SpelledNorm> norm = detail::norm_at(*root);
      if (norm && !is_evened(norm->x)) replace(norm->result(), normed({graph, root->source()}, *norm));
    }
    for (const Node* mean : graph.nodes_of<MeanDim>()) {
      const Value x = detail::squared_under(Match<MeanDim>(*mean));
      if (x && !is_evened(x)) replace(mean->result(), variance({graph, mean->source()}, x, Match<MeanDim>(*mean)));
    }
    for (const Node* product : graph.nodes_of<Mul>()) {
      if (const Value finite = with_finite_mask({graph, product->source()}, *product))
        replace(product->result(), finite);
    }
    for (const Node* softmax : graph.nodes_of<Softmax>()) {
      if (detail::huge_masks_before(softmax->operand(0)).empty()) continue;
      const Builder<emits> b(graph, softmax->source());
      replace(softmax->result(), b.rebuild(*softmax, {maximum(b, softmax->operand(0), detail::huge_mask)})[0]);
    }
    return {changed};
  }

 private:
  static Value peak_of(Builder<emits> b, Value x, const Ints& axes, double least) {
    return maximum(b, reduce<Amax>(b, b.make<Abs>({x}), axes), least);
  }

  static bool is_evened(Value x) {
    if (!made_by<Div>(x)) return false;
    const auto peak = made_by<Maximum>(x.node().operand(1));
    return peak && made_by<Amax>((*peak)->self);
  }

  static Value normed(Builder<emits> b, const detail::SpelledNorm& norm) {
    constexpr double least_normal = 0x1p-14;
    const Formula peak = peak_of(b, norm.x, norm.axes, std::max(std::sqrt(norm.eps), least_normal));
    const auto even = norm.x / peak;
    const auto floor = std::sqrt(norm.eps) / peak;
    const Value mean = reduce<MeanDim>(b, b(even * even), norm.axes);
    return b(even * applied<Rsqrt>(mean + floor * floor));
  }

  static Value variance(Builder<emits> b, Value x, Match<MeanDim> mean) {
    const Value peak = peak_of(b, x, mean->dim, 1), even = div(b, x, peak);
    const Value scaled = mul(b, reduce<MeanDim>(b, mul(b, even, even), mean->dim), peak);
    return reshape(b, mul(b, scaled, peak), mean.result().shape());
  }

  /// Zero times an infinite mask would be NaN. Null unless it is such a product.
  static Value with_finite_mask(Builder<emits> b, const Node& product) {
    const double lowest = lowest_of(DType::Float16);
    for (const Int side : {0, 1}) {
      const double mask = constant_number(product.operand(side)).value_or(0);
      if (mask < lowest && std::isfinite(mask) && detail::feeds_only_softmax(product))
        return mul(b, product.operand(1 - side), lowest);
    }
    return {};
  }
};

LOWERING_PASSES(FitInHalfPrecision)

}  // namespace lowering

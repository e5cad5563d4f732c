#pragma once

#include <lowering/calibration/dynamic_layers.hpp>

#include "keep_integer_weights.hpp"

namespace lowering {

namespace detail {

/// Proves that a value is  (clamp(round(x / scale) + zero) - zero) * scale,  with a scale and a zero point from x.
class OwnRangeRounding {
 public:
  /// The x, or null. Each scale must serve whole rows of `width` elements.
  static Value source_of(Value rounded, const Size& width) {
    OwnRangeRounding proof;
    if (!proof.read_rounding(rounded) || !proof.scale_spans_extremes()) return {};
    const Size rows = floor_div(element_count(proof.x_.shape()), width), scales = element_count(proof.scale_.shape());
    return scales == 1 || scales == rows ? proof.x_ : Value();
  }

 private:
  /// The value before any reshapes, and before casts that change no element.
  static Value bare(Value x) {
    while (x.node().is<Reshape>() || (x.node().is<Cast>() && is_exact_cast(x))) x = x.node().operand(0);
    return x;
  }

  static bool is_exact_cast(Value x) {
    if (x.dtype() == DType::Float32) return true;
    const Value source = bare(x.node().operand(0));
    if (!is_integer(x.dtype()) || !source.node().is<Clamp>())
      return source.node().is<Round>() && bits_of(x.dtype()) >= 32;
    const Range bounds = Match<Clamp>(source.node())->bounds;  // of whole numbers, as the callers go on to prove
    return bounds.low >= lowest_of(x.dtype()) && bounds.high <= highest_of(x.dtype());
  }

  /// The operands of the op that made `x`; none if it is another op.
  template <class Op>
  static Values operands(Value x) {
    x = bare(x);
    return x.node().is<Op>() ? x.node().operands() : Values{};
  }

  /// The first operand, if the second is `parameter`, by runs. Or null.
  template <class Op>
  static Value applied_to(Value x, Value parameter) {
    const Values pair = operands<Op>(x);
    if (pair.empty() || !applies_to_runs(pair[1], pair[0])) return {};
    const bool is_same_number =
        constant_number(parameter) && constant_number(bare(pair[1])) == constant_number(parameter);
    return bare(pair[1]) == parameter || is_same_number ? pair[0] : Value();
  }

  bool read_rounding(Value rounded) {
    const Values product = operands<Mul>(rounded);
    if (product.empty() || !applies_to_runs(product[1], product[0])) return false;
    scale_ = bare(product[1]);
    Value integers = product[0];
    if (const Values gap = operands<Sub>(integers); !gap.empty()) {
      zero_ = bare(gap[1]);
      integers = applied_to<Sub>(integers, zero_);
    }
    if (!integers || operands<Clamp>(integers).empty()) return false;
    limits_ = Match<Clamp>(bare(integers).node())->bounds;
    const Value shifted = operands<Clamp>(integers)[0];
    const Value nearest = zero_ ? applied_to<Add>(shifted, zero_) : shifted;
    if (!nearest || operands<Round>(nearest).empty()) return false;
    return read_steps(operands<Round>(nearest)[0]) && (span() == 254 || span() == 255) &&
           limits_.low == std::floor(limits_.low);
  }

  bool read_steps(Value steps) {
    const Values product = operands<Mul>(steps);
    if (product.empty() || !applies_to_runs(product[1], product[0])) return false;
    const Values inverse = operands<Reciprocal>(product[1]);
    x_ = bare(product[0]);
    return !inverse.empty() && bare(inverse[0]) == scale_ && x_.dtype() == DType::Float32;
  }

  double span() const { return limits_.high - limits_.low; }

  /// What is divided by `divisor` and kept from zero to give the scale, or null.
  Value scale_times(double divisor) const {
    constexpr double negligible = 0x1p-10;
    if (!scale_.node().is<Clamp>()) return {};
    const Match<Clamp> floored(scale_.node());
    if (floored->bounds.low > negligible || floored->bounds.high != infinity) return {};
    const Values quotient = operands<Div>(floored->self);
    return !quotient.empty() && is_number(quotient[1], divisor) ? quotient[0] : Value();
  }

  /// Whether it is the extreme of each run of x, or zero if that lies further out.
  template <class Reduction, class WithZero>
  bool is_extreme(Value x) const {
    const Values pair = operands<WithZero>(x);
    if (pair.empty() || !is_number(pair[1], 0) || operands<Reduction>(pair[0]).empty()) return false;
    const Value extreme = bare(pair[0]);
    const ReduceArgs& args = *Match<Reduction>(extreme.node());
    const Ints& axes = args.dim;
    const Shape later = reduced_shape(args.self.shape(), axes, true).from(axes.empty() ? 0 : axes[0]);
    return bare(args.self) == x_ && element_count(later) == 1 &&
           element_count(extreme.shape()) == element_count(scale_.shape());
  }

  bool scale_spans_extremes() const {
    if (const Value range = scale_times(span()); range && zero_) {
      const Values ends = operands<Sub>(range);
      return !ends.empty() && is_extreme<Amax, Maximum>(ends[0]) && is_extreme<Amin, Minimum>(ends[1]) &&
             puts_first(bare(ends[1]));
    }
    const Value magnitude = scale_times(span() / 2);
    const Values sides = magnitude ? operands<Maximum>(magnitude) : Values{};
    const std::optional<double> zero = zero_ ? constant_number(zero_) : 0;
    return zero == std::ceil((limits_.low + limits_.high) / 2) && !sides.empty() && !operands<Neg>(sides[0]).empty() &&
           is_extreme<Amin, Minimum>(operands<Neg>(sides[0])[0]) && is_extreme<Amax, Maximum>(sides[1]);
  }

  /// Whether the zero point gives `low` the lowest integer.
  bool puts_first(Value low) const {
    if (!zero_.node().is<Clamp>() || Match<Clamp>(zero_.node())->bounds != limits_) return false;
    const Values gap = operands<Sub>(zero_.node().operand(0));
    if (gap.empty() || !is_number(gap[0], limits_.low) || operands<Round>(gap[1]).empty()) return false;
    const Values steps = operands<Div>(operands<Round>(gap[1])[0]);
    return !steps.empty() && bare(steps[0]) == low && bare(steps[1]) == scale_ && steps[0].shape() == steps[1].shape();
  }

  Value x_, scale_, zero_;
  Range limits_;
};

}  // namespace detail

/// A program that rounds a layer's input to 256 steps between that input's own extremes asks for dynamic quantization.
/// The rounding and the layer become one DynamicLinear, whose kernel chooses the steps in its own way, row by row.
struct FuseDynamicRounding {
  using emits = Set<DynamicLinear, Reshape>;
  using only_for = Set<DynamicLinear>;
  using prefers = Ran<KeepIntegerWeights, FoldQuantizeOps, FoldConstants, MergeCommonSubexpressions>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* layer : graph.nodes_of<Linear>()) {
      const Value rounded = layer->operand(0);
      if (!made_by<ScaledIntegers>(layer->operand(1)) && !detail::is_symmetric_constant(layer->operand(1))) continue;
      const Value x = detail::OwnRangeRounding::source_of(rounded, rounded.size(-1));
      if (!x) continue;
      const Builder<emits> b(graph, layer->source());
      const Shape rows{element_count(rounded.shape().first(rounded.rank() - 1)), rounded.size(-1)};
      const Value input = reshape(b, x, rounded.rank() <= 4 ? rounded.shape() : rows);
      result += replace(*layer, detail::dynamic_linear(b, Match<Linear>(*layer), input), graph);
      graph.erase_if_unused(input.node());
    }
    return result;
  }

 private:
  static PassResult replace(const Node& layer, Value dynamic, Graph& graph) {
    if (!dynamic) return {};
    const bool has_halves = Match<DynamicLinear>(dynamic.node())->scales.dtype() == DType::Float16;
    graph.replace(layer.result(), reshape(Builder<emits>(graph, layer.source()), dynamic, layer.result().shape()));
    graph.erase_if_unused(layer);
    if (!has_halves) return {true};
    return {true, {"remark: the scales of int4 blocks are rounded to float16, which is how the format holds them"}};
  }
};

}  // namespace lowering

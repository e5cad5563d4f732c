#pragma once

#include <lowering/eval/interpreter.hpp>

#include "legalize_conversions.hpp"
#include "lower_to_tables.hpp"

namespace lowering {
/// For formats without quantized kernels: each op gets operands on scales that make it plain integer
/// arithmetic, and its result is rescaled. A function of one element becomes a table, filled by its evaluator.
///
/// Every value keeps a quantized type, so the interpreter still computes real numbers.
struct LowerToIntegerArithmetic {
  using matches = Set<Requantize, Cast, Clamp, TableOps, Add, Sub, Mul, Maximum, Minimum, Comparisons, Sum, MeanDim,
                      Softmax, MatMul, NhwcConvolutions, NhwcTransposeConv2d>;
  using emits = Set<SameOps, Requantize, Reinterpret, Table, FixedPointDiv, RoundToInteger, Cast, ScalingOps, Sum, Amax,
                    Maximum, Greater, GreaterEqual, detail::UnpackOps>;
  using needs_absent = Set<FakeQuantize>;
  static constexpr bool handles_quantized_types = true;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) {
    return target.accepts<Table>() && target.requantization.is_separate;
  }

  /// A node that cannot be lowered is refused with the reason, since no later pass could do better.
  Rewrite operator()(const Node& node, Builder<emits> b) const {
    try {
      return node.is<Requantize>() ? at_an_end(Match<Requantize>(node), b) : inside(node, b);
    } catch (const Refusal& error) {
      b.refuse(node, error.what());
      throw;
    }
  }

 private:
  static Rewrite at_an_end(Match<Requantize> change, Builder<emits> b) {
    const SharedQuantization& from = change->self.type().quantization;
    if (from && from->storage == DType::Int4)
      return apply_scales(b, detail::unpacked_int4(b, Match<Constant>(change->self.node())->data), *from);
    if (from && change->quantization) return decline();
    if (from) return apply_scales(b, cast(b, b.make<Reinterpret>({change->self, nullptr}), DType::Float32), *from);
    const Quantization& q = *change->quantization;
    return b.make<Reinterpret>(
        {b.make<RoundToInteger>({add_zero_points(b, count_steps(b, change->self, q), q), q.storage}),
         change->quantization});
  }

  static Rewrite from_integers(Match<Cast> conversion, Builder<emits> b) {
    const SharedQuantization& q = conversion.result().type().quantization;
    if (!q) return decline();
    return b.make<Reinterpret>({cast(b, conversion->self, q->storage), q});
  }

  /// A scale that starts at zero is a ReLU already. A clamp after it would only keep a compiler from chaining the
  /// layers.
  static Rewrite unless_idle(Match<Clamp> clamped) {
    const SharedQuantization& q = clamped->self.type().quantization;
    if (!q || !same_quantization(q, clamped.result().type().quantization)) return decline();
    const Range held = detail::range_of(*q);
    const double slack = q->scales[0] * 0.49;
    const bool is_idle = clamped->bounds.low <= held.low + slack && held.high - slack <= clamped->bounds.high;
    return is_idle ? Rewrite(clamped->self) : decline();
  }

  static Rewrite inside(const Node& node, Builder<emits> b) {
    if (node.is<Clamp>()) return unless_idle(Match<Clamp>(node));
    if (node.is<Cast>()) return from_integers(Match<Cast>(node), b);
    const SharedQuantization& input = node.operand(0).type().quantization;
    const SharedQuantization& result = node.result().type().quantization;
    if (!input || bits_of(input->storage) > 16 || (result && bits_of(result->storage) > 16)) return decline();
    if (is_any<Comparisons>(node)) return compare(node, b);
    return requantize(b, widely(node, b), result);
  }

  static SharedQuantization grid(double scale, DType storage = DType::Int32) { return share({storage, {scale}, {0}}); }

  static Value on_grid(Builder<emits> b, Value x, const SharedQuantization& q) {
    return is_constant(x) ? quantized_constant(b, detail::load_constant(x.node()), q) : requantize(b, x, q);
  }

  /// In int32, without an offset.
  static Value centred(Builder<emits> b, Value x) { return on_grid(b, x, grid(detail::scale_of(x))); }

  /// Puts both operands on one scale, as fine as int32 allows. Compilers know this pattern as one quantized addition.
  static Values on_common_grid(const Node& node, Builder<emits> b) {
    const double spare_bits = node.operand(0).type().storage() == DType::Int8 ? 0x1p19 : 0x1p14;
    const SharedQuantization q =
        grid(std::max(detail::scale_of(node.operand(0)), detail::scale_of(node.operand(1))) / spare_bits);
    return {on_grid(b, node.operand(0), q), on_grid(b, node.operand(1), q)};
  }

  static Value compare(const Node& node, Builder<emits> b) {
    const Values x = on_common_grid(node, b);
    if (node.is<Less>()) return greater(b, x[1], x[0]);
    return node.is<LessEqual>() ? greater_equal(b, x[1], x[0]) : b.rebuild(node, x)[0];
  }

  /// The node's result, before it is brought to its own scale.
  static Value widely(const Node& node, Builder<emits> b) {
    const Value x = node.operand(0);
    if (is_any<TableOps>(node)) return detail::tabulated(b, node);
    if (node.is<Softmax>()) return softmax(b, x, Match<Softmax>(node)->dim);
    if (is_any<Sum, MeanDim>(node)) return reduction(node, b);
    if (node.is<Mul>()) {
      const Values factors{centred(b, x), centred(b, node.operand(1))};
      return b.rebuild(node, factors, {}, grid(detail::scale_of(x) * detail::scale_of(node.operand(1))))[0];
    }
    if (is_any<Add, Sub, Maximum, Minimum>(node)) {
      const Values terms = on_common_grid(node, b);
      return b.rebuild(node, terms, {}, terms[0].type().quantization)[0];
    }
    Reals scales = node.operand(1).type().quantization->scales;
    for (double& scale : scales) scale *= detail::scale_of(x);
    const DType accumulator = x.type().storage() == DType::Int8 ? DType::Int32 : DType::Int64;
    return b.rebuild(node, node.operands(), {},
                     share({accumulator, scales, Ints::filled(scales.length(), 0), node.result().rank() - 1}))[0];
  }

  /// The last sum of a mean has the same integers on a scale that is N times smaller.
  static Value reduction(const Node& node, Builder<emits> b) {
    const auto& args = node.args<ReduceArgs>();
    const auto count = static_cast<double>(element_count(args.self.shape().picked(args.dim)).fixed());
    require(count * 2 * highest_of(args.self.type().storage()) < 0x1p31,
            {"a sum of ", count, " elements may overflow int32"});
    Value total = centred(b, args.self);
    for (const Int axis : args.dim) total = b.make<Sum>({total, {axis}, true}, total.type().quantization);
    if (node.is<Sum>()) return total;
    return b.make<Reinterpret>({b.make<Reinterpret>({total, nullptr}), grid(detail::scale_of(total) / count)});
  }

  /// Raises what is below -reach to within a step of it. No step is then larger than `reach`.
  static Value cut_off_below(Builder<emits> b, Value x, double reach) {
    const double step = std::min(detail::scale_of(x), reach);
    const Value steps = maximum(b, b.make<Reinterpret>({x, nullptr}), -std::ceil(reach / step));
    return b.make<Reinterpret>({steps, grid(step)});
  }

  static Value softmax(Builder<emits> b, Value x, Int axis) {
    constexpr double reach = 12;        // exp(-12) is less than half a step
    constexpr double one = 0x1p14 - 1;  // leaves room for 15 bits of quotient
    const Value wide = centred(b, x);
    const Value peak = centred(b, b.make<Amax>({x, {axis}, true}, x.type().quantization));
    Value gaps = b.make<Sub>({wide, peak}, wide.type().quantization);
    const double widest_gap = 2 * highest_of(x.type().storage()) * detail::scale_of(x);
    if (widest_gap > reach * 0x1p12) gaps = cut_off_below(b, gaps, reach);  // or else rescaling would overflow
    const Value shifted = requantize(b, gaps, grid(reach / 0x1p15, DType::Int16));
    const auto exponential = [](const Tensor& points) { return detail::map_reals(points, &Exp::of); };
    const Value powers =
        requantize(b, detail::tabulated(b, shifted, grid(1 / one, DType::Int16), exponential), grid(1 / one));
    const Value total = b.make<Sum>({powers, {axis}, true}, powers.type().quantization);
    return b.make<FixedPointDiv>({requantize(b, powers, grid(0x1p-15 / one)), total}, grid(0x1p-15));
  }
};

}  // namespace lowering

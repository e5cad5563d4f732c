// Each op as a TOSA operator.
#pragma once

#include "../../../ops/forms.hpp"
#include "../../../ops/requantization.hpp"
#include "level.hpp"
#include "writer.hpp"

namespace lowering::detail::tosa {

/// An op whose operands are the operator's, and which has no arguments.
template <class Op>
constexpr std::pair<detail::TypeId, Code> plain(Code code) {
  return {detail::type_id<Op>, code};
}

inline constexpr std::array plain_operators{
    plain<Abs>(Code::Abs),
    plain<Add>(Code::Add),
    plain<Cast>(Code::Cast),
    plain<Ceil>(Code::Ceil),
    plain<Cos>(Code::Cos),
    plain<Equal>(Code::Equal),
    plain<Erf>(Code::Erf),
    plain<Exp>(Code::Exp),
    plain<FixedPointDiv>(Code::IntDiv),
    plain<Floor>(Code::Floor),
    plain<GatherRows>(Code::Gather),
    plain<Greater>(Code::Greater),
    plain<GreaterEqual>(Code::GreaterEqual),
    plain<Identity>(Code::Identity),
    plain<Log>(Code::Log),
    plain<LogicalAnd>(Code::LogicalAnd),
    plain<LogicalNot>(Code::LogicalNot),
    plain<LogicalOr>(Code::LogicalOr),
    plain<PowOfPositive>(Code::Pow),
    plain<Reciprocal>(Code::Reciprocal),
    plain<RoundToInteger>(Code::Cast),
    plain<Rsqrt>(Code::Rsqrt),
    plain<Sigmoid>(Code::Sigmoid),
    plain<Sin>(Code::Sin),
    plain<Sub>(Code::Sub),
    plain<Tanh>(Code::Tanh),
    plain<TruncDiv>(Code::IntDiv),
    plain<Where>(Code::Select),
    plain<WidenWeights>(Code::Cast),
};

constexpr Code find_plain(detail::TypeId op) {
  for (const auto& [each, code] : plain_operators) {
    if (each == op) return code;
  }
  return {};
}

/// A real number as `x` stores it, with shape [1].
inline lowering::Tensor stored_like(Value x, const Scalar& number) {
  const SharedQuantization& q = x.type().quantization;
  lowering::Tensor real = lowering::Tensor::of_scalar(number, x.dtype()).reshaped({1});
  if (!q) return real;
  return detail::quantized(real, {q->storage, q->scales.first(1), q->zero_points.first(1)},
                           detail::range_of(q->storage));
}

inline std::string zero_of(Value x, Writer& w) {
  const SharedQuantization& q = x.type().quantization;
  return w.number(q ? q->zero_points[0] : 0, x.type().storage());
}

inline ElementType accumulator_of(const Node& node) {
  if (!node.result().type().quantization) return ElementType::Float32;
  return node.result().type().storage() == DType::Int64 ? ElementType::Int48 : ElementType::Int32;
}

inline FixedPoint fixed_point(double factor, int bits) {
  return Requantization{.multiplier_bits = bits, .least_shift = 2}.of(factor);
}

inline void require_unfused(Range bounds) { require(bounds == Range{}, {"TOSA has no fused activations"}); }

inline constexpr Int level = 8192;
inline void require_level(const Window& window) {
  constexpr Int most = level;
  for (const WindowAxis& axis : window) {
    require(std::max({axis.kernel * axis.dilation, axis.stride, axis.before, axis.after}) <= most,
            {"TOSA has no window, stride or padding above ", most});
  }
}

/// It is a template so that only a program that writes this format compiles the writers of its tables.
template <class Deferred = void>
struct Encoders {
  using Writer = tosa::Writer;

  template <class Op>
    requires(find_plain(detail::type_id<Op>) != Code{})
  static void encode(Match<Op> op, Writer& w) {
    w.add(op.node(), find_plain(op.node().op().id), w.tensors(op.node().operands()));
  }

  // Elementwise

  static void encode(Match<Mul> product, Writer& w) {
    w.add(product.node(), Code::Mul, {w.tensor(product->self), w.tensor(product->other), w.number(0, DType::Int8)});
  }

  static void encode(Match<Neg> negation, Writer& w) {
    w.add(negation.node(), Code::Negate,
          {w.tensor(negation->self), zero_of(negation->self, w), zero_of(negation->self, w)});
  }

  static void encode(Match<Maximum> op, Writer& w) {
    w.add(op.node(), Code::Maximum, w.tensors({op->self, op->other}), NanAttribute{NanMode::Propagate});
  }
  static void encode(Match<Minimum> op, Writer& w) {
    w.add(op.node(), Code::Minimum, w.tensors({op->self, op->other}), NanAttribute{NanMode::Propagate});
  }

  static void encode(Match<Clamp> clamped, Writer& w) {
    const auto bound = [&](double value) { return wire::AlignedBytes{to_bytes(stored_like(clamped->self, value))}; };
    w.add(clamped.node(), Code::Clamp, {w.tensor(clamped->self)},
          ClampAttribute{bound(clamped->bounds.low), bound(clamped->bounds.high), NanMode::Propagate});
  }

  // Quantized

  static void encode(Match<Reinterpret> view, Writer& w) { w.alias(view.node()); }

  static void encode(Match<Table> table, Writer& w) {
    w.add(table.node(), Code::Table, {w.tensor(table->self), w.constant(table->entries)});
  }

  /// A 48-bit accumulator leaves room for a 16-bit multiplier only.
  static void encode(Match<Requantize> change, Writer& w) {
    const SharedQuantization& from = change->self.type().quantization;
    require(from && change->quantization, {"TOSA rescales integers only"});
    const bool scale32 = from->storage != DType::Int64;
    Ints multipliers, shifts;
    for (const double scale : from->scales) {
      const auto [multiplier, shift] = fixed_point(scale / change->quantization->scales[0], scale32 ? 31 : 15);
      multipliers.push_back(multiplier);
      shifts.push_back(shift);
    }
    const Names inputs{w.tensor(change->self),
                       w.constant(lowering::Tensor::of_integers(multipliers, scale32 ? DType::Int32 : DType::Int16)),
                       w.constant(lowering::Tensor::of_integers(shifts, DType::Int8)), zero_of(change->self, w),
                       zero_of(change.result(), w)};
    w.add(change.node(), Code::Rescale, inputs, RescaleAttribute{scale32, RoundingMode::Single, !from->per_tensor()});
  }

  // Movement

  static void encode(Match<Reshape> view, Writer& w) {
    w.add(view.node(), Code::Reshape, {w.tensor(view->self), w.shape(fixed(view->size))});
  }
  static void encode(Match<Permute> move, Writer& w) {
    w.add(move.node(), Code::Transpose, {w.tensor(move->self)}, TransposeAttribute{wire::int32s(move->dims)});
  }
  static void encode(Match<Cat> whole, Writer& w) { add_along_axis(whole.node(), Code::Concat, whole->dim, w); }
  static void encode(Match<Flip> flip, Writer& w) { add_along_axis(flip.node(), Code::Reverse, flip->dim, w); }

  static void encode(Match<Slice> cut, Writer& w) {
    w.add(cut.node(), Code::Slice, {w.tensor(cut->self), w.shape(fixed(cut->starts)), w.shape(fixed(cut->sizes))});
  }

  static void encode(Match<Pad> pad, Writer& w) {
    w.add(pad.node(), Code::Pad,
          {w.tensor(pad->self), w.shape(pad->sides()), w.constant(stored_like(pad->self, pad->value))});
  }

  static void encode(Match<Expand> wide, Writer& w) {
    w.add(wide.node(), Code::Tile, {w.tensor(wide->self), w.shape(detail::multiples_of(*wide))});
  }

  // Reductions

  static void encode(Match<Sum> op, Writer& w) { add_along_axis(op.node(), Code::ReduceSum, op->dim[0], w); }
  static void encode(Match<Prod> op, Writer& w) { add_along_axis(op.node(), Code::ReduceProduct, op->dim[0], w); }
  static void encode(Match<Amax> op, Writer& w) {
    add_along_axis(op.node(), Code::ReduceMax, op->dim[0], w, NanMode::Propagate);
  }
  static void encode(Match<Amin> op, Writer& w) {
    add_along_axis(op.node(), Code::ReduceMin, op->dim[0], w, NanMode::Propagate);
  }
  static void encode(Match<ArgMax> op, Writer& w) {
    add_along_axis(op.node(), Code::ArgMax, op->dim, w, NanMode::Propagate);
  }

  // Layers

  static void encode(Match<MatMul> product, Writer& w) {
    w.add(product.node(), Code::MatMul,
          {w.tensor(product->self), w.tensor(product->other), zero_of(product->self, w), zero_of(product->other, w)});
  }

  static void encode(Match<NhwcConv2d> conv, Writer& w) {
    add_convolution(conv.node(), *conv, Code::Conv2d, w.tensor(conv->weight), w);
  }

  /// TOSA calls the same bytes [H, W, C, M].
  static void encode(Match<NhwcDepthwiseConv2d> conv, Writer& w) {
    const Ints shape = fixed(conv->weight.shape());
    const Int channels = conv->input.size(3).fixed();
    add_convolution(conv.node(), *conv, Code::DepthwiseConv2d,
                    w.viewed(conv->weight, {shape[1], shape[2], channels, shape[3] / channels}), w);
  }

  static void encode(Match<NhwcTransposeConv2d> conv, Writer& w) {
    require_level({{conv->weight.size(1).fixed(), conv->stride[0]}, {conv->weight.size(2).fixed(), conv->stride[1]}});
    const Names inputs{w.tensor(conv->input), w.tensor(conv->weight), w.tensor(conv->bias.value()),
                       zero_of(conv->input, w), zero_of(conv->weight, w)};
    w.add(conv.node(), Code::TransposeConv2d, inputs,
          TransposeConvAttribute{{0, 0, 0, 0}, wire::int32s(conv->stride), false, accumulator_of(conv.node())});
  }

  static void encode(Match<NhwcMaxPool2d> pool, Writer& w) {
    require_unfused(pool->bounds);
    require_level(pool->window());
    w.add(pool.node(), Code::MaxPool2d, {w.tensor(pool->input)},
          MaxPoolAttribute{wire::int32s(pool->kernel_size), wire::int32s(pool->stride), wire::int32s(pool->padding),
                           NanMode::Propagate});
  }

  static void encode(Match<NhwcAvgPool2d> pool, Writer& w) {
    require_unfused(pool->bounds);
    require_level(pool->window());
    w.add(pool.node(), Code::AvgPool2d, {w.tensor(pool->input), zero_of(pool->input, w), zero_of(pool->input, w)},
          AvgPoolAttribute{wire::int32s(pool->kernel_size), wire::int32s(pool->stride), wire::int32s(pool->padding),
                           accumulator_of(pool.node())});
  }

  static void encode(Match<NhwcResizeNearest> resize, Writer& w) {
    w.add(resize.node(), Code::Resize, resize_inputs(resize->input, resize->factor, false, w),
          ResizeAttribute{ResizeMode::Nearest});
  }

  /// On integers it gives a weighted sum of the stored numbers, which a shift turns into their mean.
  static void encode(Match<NhwcResizeBilinear> resize, Writer& w) {
    const Int factor = detail::whole_factor(*resize);
    const DType storage = resize->input.type().storage();
    require(factor > 0 && !is_float(storage), {"only integers are resized, by one whole factor"});
    const bool scale32 = storage == DType::Int8;
    const DType wide = scale32 ? DType::Int32 : DType::Int64;
    const std::string sums = w.add_step(Code::Resize, resize_inputs(resize->input, factor, resize->align_corners, w),
                                        {wide, resize.result().shape()}, ResizeAttribute{ResizeMode::Bilinear});
    const auto weight = static_cast<double>(resize->align_corners ? factor : 2 * factor);
    const auto [multiplier, shift] = fixed_point(1 / (weight * weight), scale32 ? 31 : 15);
    const Names inputs{sums, w.number(multiplier, scale32 ? DType::Int32 : DType::Int16), w.number(shift, DType::Int8),
                       w.number(0, wide), w.number(0, storage)};
    w.add(resize.node(), Code::Rescale, inputs, RescaleAttribute{scale32, RoundingMode::Single, false});
  }

  // Control flow

  static void encode(Match<Cond> cond, Writer& w) { add_control_flow(cond.node(), Code::CondIf, w); }

  static void encode(Match<WhileLoop> loop, Writer& w) { add_control_flow(loop.node(), Code::WhileLoop, w); }

 private:
  /// The image, and the scale, offset and border that put the centres of its cells, or its corners, on those of the
  /// result.
  static Names resize_inputs(Value image, Int factor, bool align_corners, Writer& w) {
    const Int parts = align_corners ? 1 : 2, margin = align_corners ? 0 : factor - 1;
    return {w.tensor(image), w.shape({parts * factor, parts, parts * factor, parts}), w.shape({-margin, -margin}),
            w.shape({margin, margin})};
  }

  static void add_convolution(const Node& node, const NhwcConv2dArgs& conv, Code code, std::string weight, Writer& w) {
    require_unfused(conv.bounds);
    require_level(conv.window());
    w.add(node, code,
          {w.tensor(conv.input), std::move(weight), w.tensor(conv.bias.value()), zero_of(conv.input, w),
           zero_of(conv.weight, w)},
          ConvAttribute{wire::int32s(conv.padding), wire::int32s(conv.stride), wire::int32s(conv.dilation), false,
                        accumulator_of(node)});
  }

  static void add_control_flow(const Node& node, Code code, Writer& w) {
    require(!LongOperandList::matches(node),
            {"TOSA has no branch or loop of more than ", LongOperandList::limit, " operands or results"});
    const RegionsAttribute regions{w.region(*node.subgraphs()[0]), w.region(*node.subgraphs()[1])};
    w.add(node, code, w.tensors(node.operands()), regions);
  }

  static void add_along_axis(const Node& node, Code code, Int axis, Writer& w, NanMode nan_mode = {}) {
    w.add(node, code, w.tensors(node.operands()), AxisAttribute{wire::int32(axis), nan_mode});
  }
};

#ifdef LOWERING_COMPILED
extern template struct Encoders<>;
#endif

}  // namespace lowering::detail::tosa

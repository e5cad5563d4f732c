// Each op as a TFLite operator. A backend of this family derives from Encoders<>, and may add overloads of its own.
#pragma once

#include <range/v3/algorithm/count.hpp>

#include "../../../ops/forms.hpp"
#include "failures.hpp"
#include "spelled_operators.hpp"

namespace lowering::detail::tflite {

/// An op whose operands are the operator's, and which has no arguments.
struct PlainOperator {
  detail::TypeId op;
  Code code;
  int options_tag = 0;
};

template <class Op>
constexpr PlainOperator plain(Code code, int options_tag = 0) {
  return {detail::type_id<Op>, code, options_tag};
}

inline constexpr std::array plain_operators{
    plain<Abs>(Code::Abs),
    plain<BitCast>(Code::Bitcast),
    plain<Ceil>(Code::Ceil),
    plain<Cos>(Code::Cos),

    plain<Div>(Code::Div, 29),
    plain<Elu>(Code::Elu),
    plain<Equal>(Code::Equal),
    plain<Exp>(Code::Exp),
    plain<Floor>(Code::Floor),
    plain<FloorDiv>(Code::FloorDiv),
    plain<Greater>(Code::Greater),
    plain<GreaterEqual>(Code::GreaterEqual),
    plain<HardSwish>(Code::HardSwish),
    plain<Less>(Code::Less),
    plain<LessEqual>(Code::LessEqual),
    plain<Log>(Code::Log),
    plain<LogicalAnd>(Code::LogicalAnd),
    plain<LogicalNot>(Code::LogicalNot),
    plain<LogicalOr>(Code::LogicalOr),
    plain<Maximum>(Code::Maximum),
    plain<Minimum>(Code::Minimum),
    plain<Mul>(Code::Mul, 21),
    plain<Neg>(Code::Neg),
    plain<NotEqual>(Code::NotEqual),
    plain<Pow>(Code::Pow),
    plain<PowOfPositive>(Code::Pow),
    plain<Round>(Code::Round),
    plain<Rsqrt>(Code::Rsqrt),
    plain<Sigmoid>(Code::Logistic),
    plain<Sin>(Code::Sin),
    plain<Sqrt>(Code::Sqrt),
    plain<Tanh>(Code::Tanh),
    plain<TruncDiv>(Code::Div, 29),
    plain<Where>(Code::SelectV2),
    plain<WidenWeights>(Code::Dequantize),
    plain<UpdateSlice>(Code::DynamicUpdateSlice),
    plain<DynamicReshape>(Code::Reshape),
    plain<DynamicExpand>(Code::BroadcastTo),
    plain<DynamicTopK>(Code::TopKV2),
};

constexpr PlainOperator find_plain(detail::TypeId op) {
  for (const PlainOperator& each : plain_operators) {
    if (each.op == op) return each;
  }
  return {};
}

inline Activation activation(Range bounds) {
  if (bounds == Range{}) return Activation::None;
  require(bounds.low == 0 && (bounds.high == 6 || bounds.high == infinity), {"only ReLU and ReLU6 can be fused"});
  return bounds.high == 6 ? Activation::Relu6 : Activation::Relu;
}

inline Padding padding(const Window& window, Value input) {
  return detail::is_unpadded(window, input) ? Padding::Valid : Padding::Same;
}

inline Conv2dOptions convolution_options(const NhwcConv2dArgs& conv) {
  const Indices stride = wire::int32s(conv.stride), dilation = wire::int32s(conv.dilation);
  return {padding(conv.window(), conv.input), stride[1], stride[0], activation(conv.bounds), dilation[1], dilation[0]};
}

/// It is a template so that only a program that writes this format compiles the writers of its tables.
template <class Deferred = void>
struct Encoders {
  using Writer = tflite::Writer;

  static constexpr bool holds_metadata = true;
  static Bytes trailer_of(const ModelMetadata& given, Int start) { return Writer::trailer_of(given, start); }

  template <class Op>
    requires(find_plain(detail::type_id<Op>).op != 0)
  static void encode(Match<Op> op, Writer& w) {
    add_plain(op.node(), find_plain(op.node().op().id), w);
  }

  // Elementwise

  static void encode(Match<Add> sum, Writer& w) {
    w.add(sum.node(), Code::Add, w.tensors({sum->self, sum->other}), AddOptions{{}, false});
  }
  static void encode(Match<Sub> gap, Writer& w) {
    w.add(gap.node(), Code::Sub, w.tensors({gap->self, gap->other}), SubOptions{{}, false});
  }

  static void encode(Match<ClampedAdd> sum, Writer& w) {
    w.add(sum.node(), Code::Add, w.tensors({sum->self, sum->other}), AddOptions{activation(sum->bounds), false});
  }

  static void encode(Match<Clamp> relu, Writer& w) {
    w.add(relu.node(), activation(relu->bounds) == Activation::Relu6 ? Code::Relu6 : Code::Relu,
          {w.tensor(relu->self)});
  }

  static void encode(Match<Gelu> gelu, Writer& w) {
    w.add(gelu.node(), Code::Gelu, {w.tensor(gelu->self)}, GeluOptions{gelu->approximate == "tanh"});
  }

  static void encode(Match<LeakyRelu> relu, Writer& w) {
    w.add(relu.node(), Code::LeakyRelu, {w.tensor(relu->self)},
          LeakyReluOptions{static_cast<float>(relu->negative_slope)});
  }

  static void encode(Match<BitwiseXor> bits, Writer& w) { add_bitwise_xor(bits, w); }

  static void encode(Match<Cast> conversion, Writer& w) { add_cast(conversion.node(), w); }

  static void encode(Match<Requantize> change, Writer& w) {
    w.add(change.node(), change->quantization ? Code::Quantize : Code::Dequantize, {w.tensor(change->self)});
  }

  // Movement

  static void encode(Match<Reshape> view, Writer& w) { add_reshape(view.node(), w); }

  static void encode(Match<Identity> copy, Writer& w) {
    const Ints sizes = sizes_or(copy->self.shape(), -1);
    ranges::count(sizes, -1) <= 1 ? add_reshape(copy.node(), w) : add_cast(copy.node(), w);
  }

  static void encode(Match<Permute> move, Writer& w) {
    w.add(move.node(), Code::Transpose, {w.tensor(move->self), w.integers(move->dims)});
  }

  static void encode(Match<Expand> wide, Writer& w) { add_broadcast(wide, w); }

  static void encode(Match<Flip> flip, Writer& w) {
    w.add(flip.node(), Code::ReverseV2, {w.tensor(flip->self), w.integers({flip->dim})});
  }

  static void encode(Match<Cat> whole, Writer& w) {
    w.add(whole.node(), Code::Concatenation, w.tensors(whole->tensors), ConcatenationOptions{wire::int32(whole->dim)});
  }

  static void encode(Match<Gather> picks, Writer& w) {
    w.add(picks.node(), Code::Gather, w.tensors({picks->self, picks->index}), GatherOptions{wire::int32(picks->dim)});
  }

  /// SLICE is the one that more delegates take, but onert has it for floats only.
  static void encode(Match<Slice> cut, Writer& w) {
    if (detail::all_are(cut->steps, 1) && is_float(cut->self.dtype()) && is_fixed(cut->self.shape())) {
      w.add(cut.node(), Code::Slice,
            {w.tensor(cut->self), w.integers(fixed(cut->starts)), w.integers(fixed(cut->sizes))});
      return;
    }
    Ints begins, ends;
    StridedSliceOptions options;
    for (Int axis = 0; axis < cut->self.rank(); ++axis) {
      const Size length = cut->self.size(axis), end = detail::slice_end(*cut, axis);
      const bool to_the_end = !length.is_fixed() && end == length;
      begins.push_back(detail::constant_bound(cut->starts[axis], length).value());
      ends.push_back(to_the_end ? 0 : detail::constant_bound(end, length).value());
      if (to_the_end) options.end_mask |= 1 << axis;
    }
    w.add(cut.node(), Code::StridedSlice,
          {w.tensor(cut->self), w.integers(begins), w.integers(ends), w.integers(cut->steps)}, options);
  }

  static void encode(Match<Pad> pad, Writer& w) {
    Indices inputs{
        w.tensor(pad->self),
        w.constant(lowering::Tensor::of_integers(pad->sides(), DType::Int32).reshaped({pad->self.rank(), 2}))};
    if (!pad->value.is(0)) {
      const SharedQuantization& q = pad.result().type().quantization;
      const auto value = lowering::Tensor::of_scalar(pad->value, pad->self.dtype());
      inputs.push_back(w.constant(q ? detail::quantized(value, *q, detail::range_of(q->storage)) : value, q));
    }
    w.add(pad.node(), pad->value.is(0) ? Code::Pad : Code::PadV2, inputs);
  }

  static void encode(Match<ShapeOf> shape, Writer& w) {
    w.add(shape.node(), Code::Shape, {w.tensor(shape->self)}, ShapeOptions{TensorType::Int32});
  }

  static void encode(Match<DynamicSlice> cut, Writer& w) {
    w.add(cut.node(), Code::StridedSlice,
          {w.tensor(cut->self), w.tensor(cut->starts), w.tensor(cut->ends), w.integers(cut->steps)},
          StridedSliceOptions{});
  }

  static void encode(Match<DynamicArange> range, Writer& w) {
    w.add(range.node(), Code::Range, {w.integer(0), w.tensor(range->end), w.integer(1)});
  }

  static void encode(Match<DefineSize> /*definition*/, Writer& /*w*/) {}  // what needs the count reads it
  static void encode(Match<Nonzero> places, Writer& w) { add_nonzero(places, w); }
  static void encode(Match<SegmentSum> sums, Writer& w) { add_segment_sum(sums, w); }
  static void encode(Match<Nms> nms, Writer& w) { add_nms(nms, w); }

  static void encode(Match<Draw> draw, Writer& w) {
    w.add(draw.node(), draw->is_normal ? Code::RandomNormal : Code::RandomUniform, {w.tensor(draw->sizes)},
          RandomOptions{});
  }

  // Reductions

  static void encode(Match<Sum> op, Writer& w) { add_reduction(op.node(), *op, Code::Sum, w); }
  static void encode(Match<Prod> op, Writer& w) { add_reduction(op.node(), *op, Code::ReduceProd, w); }
  static void encode(Match<Amax> op, Writer& w) { add_reduction(op.node(), *op, Code::ReduceMax, w); }
  static void encode(Match<Amin> op, Writer& w) { add_reduction(op.node(), *op, Code::ReduceMin, w); }
  static void encode(Match<MeanDim> op, Writer& w) { add_reduction(op.node(), *op, Code::Mean, w); }

  static void encode(Match<ArgMax> search, Writer& w) {
    w.add(search.node(), Code::ArgMax, {w.tensor(search->self), w.integers({search->dim})},
          ArgMaxOptions{TensorType::Int32});
  }

  static void encode(Match<CumSum> scan, Writer& w) {
    w.add(scan.node(), Code::CumSum, {w.tensor(scan->self), w.integer(scan->dim)}, CumSumOptions{});
  }
  static void encode(Match<TopK> top, Writer& w) {
    w.add(top.node(), Code::TopKV2, {w.tensor(top->self), w.integer(top->k)});
  }
  static void encode(Match<Softmax> softmax, Writer& w) {
    w.add(softmax.node(), Code::Softmax, {w.tensor(softmax->self)}, SoftmaxOptions{1});
  }

  // Layers

  static void encode(Match<MatMul> product, Writer& w) {
    w.add(product.node(), Code::BatchMatMul, w.tensors({product->self, product->other}),
          BatchMatMulOptions{product->transpose_self, product->transpose_other});
  }

  static void encode(Match<Linear> layer, Writer& w) {
    w.add(layer.node(), Code::FullyConnected, {w.tensor(layer->input), w.tensor(layer->weight), w.tensor(layer->bias)},
          FullyConnectedOptions{activation(layer->bounds), {}, layer->input.rank() != 2});
  }

  static void encode(Match<DynamicLinear> layer, Writer& w) {
    w.add(layer.node(), Code::FullyConnected,
          {w.tensor(layer->input), w.scaled_integers(layer->weight, layer->scales), w.tensor(layer->bias)},
          FullyConnectedOptions{activation(layer->bounds), {}, layer->input.rank() != 2, true});
  }

  static void encode(Match<LookUpRows> rows, Writer& w) {
    w.add(rows.node(), Code::EmbeddingLookup, {w.tensor(rows->index), w.scaled_integers(rows->table, rows->scales)});
  }

  static void encode(Match<NhwcConv2d> conv, Writer& w) {
    w.add(conv.node(), Code::Conv2d, w.tensors(conv.node().operands()), convolution_options(*conv));
  }

  static void encode(Match<DynamicConv2d> conv, Writer& w) {
    const NhwcConv2dArgs plain{conv->input,   conv->weight,   conv->bias,  conv->stride,
                               conv->padding, conv->dilation, conv->bounds};
    w.add(conv.node(), Code::Conv2d,
          {w.tensor(conv->input), w.scaled_integers(conv->weight, conv->scales), w.tensor(conv->bias)},
          convolution_options(plain));
  }

  static void encode(Match<NhwcDepthwiseConv2d> conv, Writer& w) {
    const Indices stride = wire::int32s(conv->stride), dilation = wire::int32s(conv->dilation);
    const int32_t multiplier = wire::int32(floor_div(conv->weight.size(3), conv->input.size(3)).fixed());
    w.add(conv.node(), Code::DepthwiseConv2d, w.tensors(conv.node().operands()),
          DepthwiseConv2dOptions{padding(conv->window(), conv->input), stride[1], stride[0], multiplier,
                                 activation(conv->bounds), dilation[1], dilation[0]});
  }

  static void encode(Match<NhwcTransposeConv2d> conv, Writer& w) {
    const Indices inputs{w.integers(fixed(conv.result().shape())), w.tensor(conv->weight), w.tensor(conv->input),
                         w.tensor(conv->bias)};
    w.add(conv.node(), Code::TransposeConv, inputs,
          TransposeConvOptions{Padding::Valid, wire::int32(conv->stride[1]), wire::int32(conv->stride[0])});
  }

  static void encode(Match<NhwcMaxPool2d> pool, Writer& w) { add_pool(pool.node(), *pool, Code::MaxPool2d, w); }
  static void encode(Match<NhwcAvgPool2d> pool, Writer& w) { add_pool(pool.node(), *pool, Code::AveragePool2d, w); }

  static void encode(Match<NhwcResizeBilinear> resize, Writer& w) {
    w.add(resize.node(), Code::ResizeBilinear, {w.tensor(resize->input), w.integers(resize->output_size)},
          ResizeBilinearOptions{{}, resize->align_corners, !resize->align_corners});
  }

  static void encode(Match<DynamicResizeBilinear> resize, Writer& w) {
    w.add(resize.node(), Code::ResizeBilinear, w.tensors({resize->input, resize->sizes}),
          ResizeBilinearOptions{{}, resize->align_corners, !resize->align_corners});
  }

  static void encode(Match<RealFft> transform, Writer& w) { add_real_fft(transform, w); }

  static void encode(Match<NhwcResizeNearest> resize, Writer& w) {
    const Ints sizes = fixed(resize.result().shape().from(1).first(2));
    w.add(resize.node(), Code::ResizeNearestNeighbor, {w.tensor(resize->input), w.integers(sizes)},
          ResizeNearestNeighborOptions{});
  }

  // Control flow

  static void encode(Match<FailIf> check, Writer& w) { fail_by_gather(check, w); }

  static void encode(Match<Cond> cond, Writer& w) {
    const IfOptions branches{w.subgraph(*cond->true_graph), w.subgraph(*cond->false_graph)};
    w.add(cond.node(), Code::If, w.tensors(cond.node().operands()), branches);
  }

  static void encode(Match<WhileLoop> loop, Writer& w) {
    const WhileOptions parts{w.subgraph(*loop->cond_graph), w.subgraph(*loop->body_graph)};
    w.add(loop.node(), Code::While, w.tensors(loop->carried), parts);
  }

 protected:
  static void add_reshape(const Node& node, Writer& w) {
    const Ints sizes = sizes_or(node.result().shape(), -1);
    w.add(node, Code::Reshape, {w.tensor(node.operand(0)), w.integers(sizes)}, ReshapeOptions{wire::int32s(sizes)});
  }

  static void add_broadcast(Match<Expand> wide, Writer& w) {
    w.add(wide.node(), Code::BroadcastTo, {w.tensor(wide->self), w.integers(fixed(wide->size))});
  }

  /// Accelerators have no BROADCAST_TO.
  static void add_tile(Match<Expand> wide, Writer& w) {
    w.add(wide.node(), Code::Tile, {w.tensor(wide->self), w.integers(detail::multiples_of(*wide))});
  }

 private:
  static void add_plain(const Node& node, PlainOperator plain, Writer& w) {
    w.add(node, plain.code, w.tensors(node.operands()),
          plain.options_tag != 0 ? wire::Union(plain.options_tag, NoOptions{}) : wire::Union());
  }

  static void add_pool(const Node& node, const NhwcPool2dArgs& pool, Code code, Writer& w) {
    const Indices stride = wire::int32s(pool.stride), kernel = wire::int32s(pool.kernel_size);
    w.add(node, code, {w.tensor(pool.input)},
          Pool2dOptions{padding(pool.window(), pool.input), stride[1], stride[0], kernel[1], kernel[0],
                        activation(pool.bounds)});
  }

  static void add_reduction(const Node& node, const ReduceArgs& args, Code code, Writer& w) {
    w.add(node, code, {w.tensor(args.self), w.integers(args.dim)}, ReducerOptions{args.keepdim});
  }

  static void add_cast(const Node& node, Writer& w) {
    w.add(node, Code::Cast, {w.tensor(node.operand(0))},
          CastOptions{tensor_type(node.operand(0).type().storage()), tensor_type(node.result().type().storage())});
  }
};

#ifdef LOWERING_COMPILED
extern template struct Encoders<>;
#endif

}  // namespace lowering::detail::tflite

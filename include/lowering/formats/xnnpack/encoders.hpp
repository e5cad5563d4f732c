// Each op as nodes of XNNPACK.
#pragma once

#include <numbers>

#include "limits.hpp"
#include "writer.hpp"

namespace lowering::detail::xnnpack {

/// The node that takes an op's operands and nothing else.
template <class Op>
inline constexpr Code plain_node{};

// clang-format off
template <> inline constexpr Code plain_node<Abs> = Code::Abs;
template <> inline constexpr Code plain_node<Add> = Code::Add;
template <> inline constexpr Code plain_node<Ceil> = Code::Ceiling;
template <> inline constexpr Code plain_node<Cos> = Code::Cos;
template <> inline constexpr Code plain_node<Div> = Code::Div;
template <> inline constexpr Code plain_node<Exp> = Code::Exp;
template <> inline constexpr Code plain_node<Floor> = Code::Floor;
template <> inline constexpr Code plain_node<HardSwish> = Code::HardSwish;
template <> inline constexpr Code plain_node<Log> = Code::Log;
template <> inline constexpr Code plain_node<Maximum> = Code::Maximum;
template <> inline constexpr Code plain_node<Minimum> = Code::Minimum;
template <> inline constexpr Code plain_node<Mul> = Code::Multiply;
template <> inline constexpr Code plain_node<Neg> = Code::Negate;
template <> inline constexpr Code plain_node<Requantize> = Code::Convert;
template <> inline constexpr Code plain_node<Rsqrt> = Code::ReciprocalSquareRoot;
template <> inline constexpr Code plain_node<Sigmoid> = Code::Sigmoid;
template <> inline constexpr Code plain_node<Sin> = Code::Sin;
template <> inline constexpr Code plain_node<Softmax> = Code::Softmax;
template <> inline constexpr Code plain_node<Sqrt> = Code::SquareRoot;
template <> inline constexpr Code plain_node<Sub> = Code::Subtract;
template <> inline constexpr Code plain_node<Tanh> = Code::Tanh;
// clang-format on

template <class Deferred = void>
struct Encoders {
  using Writer = xnnpack::Writer<Deferred>;

  // Elementwise

  template <class Op>
    requires(plain_node<Op> != Code{})
  static void encode(Match<Op> op, Writer& w) {
    add_plain(op.node(), plain_node<Op>, w);
  }

  static void encode(Match<ClampedAdd> sum, Writer& w) { add_plain(sum.node(), Code::Add, w, sum->bounds); }
  static void encode(Match<Clamp> clamp, Writer& w) { add_plain(clamp.node(), Code::Clamp, w, clamp->bounds); }

  static void encode(Match<LeakyRelu> relu, Writer& w) {
    w.add(Code::LeakyRelu, RectifierNode{static_cast<float>(relu->negative_slope), w[relu->self], w[relu.result()]});
  }

  static void encode(Match<Elu> elu, Writer& w) { w.add(Code::Elu, RectifierNode{1, w[elu->self], w[elu.result()]}); }

  /// The approximation by tanh is x sigmoid(x (a + b x²)).
  static void encode(Match<Gelu> gelu, Writer& w) {
    if (gelu->approximate != "tanh") return add_plain(gelu.node(), Code::Gelu, w);
    constexpr double a = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi, b = 0.044715 * a;
    const auto apply = [&](Code code, Id left, Id right) {
      const Id result = w.step(gelu->self.type());
      w.add(code, BinaryNode{left, right, result});
      return result;
    };
    const auto real = [&](double value) { return w.constant(Tensor::of_scalar(value, DType::Float32)); };
    const Id x = w[gelu->self], square = apply(Code::Multiply, x, x), scaled = apply(Code::Multiply, square, real(b));
    const Id inner = apply(Code::Multiply, apply(Code::Add, scaled, real(a)), x), gate = w.step(gelu->self.type());
    w.add(Code::Sigmoid, UnaryNode{inner, gate});
    w.add(Code::Multiply, BinaryNode{x, gate, w[gelu.result()]});
  }

  // Movement

  static void encode(Match<Reshape> view, Writer& w) {
    const Id input = w[view->self];
    add_reshape(input, view.result().shape(), w[view.result()], w);
  }

  static void encode(Match<Permute> move, Writer& w) {
    w.add(Code::Transpose, AxesNode{number(move->dims.length()), numbers(move->dims), w[move->self], w[move.result()]});
  }

  static void encode(Match<Slice> cut, Writer& w) {
    w.add(Code::Slice, SliceNode{number(cut->self.rank()), numbers(fixed(cut->starts)), numbers(fixed(cut->sizes)),
                                 w[cut->self], w[cut.result()]});
  }

  static void encode(Match<Pad> pad, Writer& w) {
    const auto value = static_cast<float>(Tensor::of_scalar(pad->value, DType::Float32).real(0));
    w.add(Code::Pad, PadNode{numbers(pad->before), numbers(pad->after), value, w[pad->self], w[pad.result()]});
  }

  /// A product with ones broadcasts.
  static void encode(Match<Expand> wide, Writer& w) {
    const Ints repeats = detail::multiples_of(*wide);
    const Id ones = w.constant(Tensor(DType::Float32, repeats, Reals::filled(product(repeats), 1)));
    w.add(Code::Multiply, BinaryNode{w[wide->self], ones, w[wide.result()]});
  }

  /// Five parts at most are joined at a time.
  static void encode(Match<Cat> whole, Writer& w) {
    constexpr Int most = 5;
    List<Part> parts;
    for (const Value part : whole->tensors) parts.push_back({w[part], part.size(whole->dim)});
    while (parts.length() > most) {
      List<Part> fewer;
      for (Int first = 0; first < parts.length(); first += most)
        fewer.push_back(joined(whole, parts.from(first).first(std::min(most, parts.length() - first)), w));
      parts = fewer;
    }
    add_cat(parts, whole->dim, w[whole.result()], w);
  }

  // Layers

  static void encode(Match<MeanDim> mean, Writer& w) {
    const Type &from = mean->self.type(), &to = mean.result().type();
    const Shape image = image_for_mean(*mean).value();
    if (is_mean_of_image(*mean))
      return w.add(Code::GlobalAveragePool, UnaryNode{w[mean->self], w[mean.result()], mean->keepdim ? keeps_axes : 0});
    const Id input = w[mean->self], cells = w.step({from.dtype, image, from.quantization});
    const Id means = w.step({to.dtype, {image[0], 1, 1, image[3]}, to.quantization});
    add_reshape(input, image, cells, w);
    w.add(Code::GlobalAveragePool, UnaryNode{cells, means, keeps_axes});
    add_reshape(means, to.shape, w[mean.result()], w);
  }

  static void encode(Match<MatMul> product, Writer& w) {
    Id left = w[product->self];
    if (product->transpose_self) {
      const Int rank = product->self.rank();
      const Ints order = iota(rank - 2) + Ints{rank - 1, rank - 2};
      const Id turned = w.step({DType::Float32, product->self.shape().picked(order)});
      w.add(Code::Transpose, AxesNode{number(rank), numbers(order), std::exchange(left, turned), turned});
    }
    w.add(Code::BatchMatMul,
          BinaryNode{left, w[product->other], w[product.result()], product->transpose_other ? transposes_second : 0});
  }

  /// A fully connected node packs its weight and its bias, so it takes constants only.
  static void encode(Match<Linear> layer, Writer& w) {
    const Id x = w[layer->input], result = w[layer.result()];
    const bool packs_weight = is_constant(layer->weight);
    if (packs_weight && (!layer->bias || is_constant(*layer->bias))) {
      const FullyConnectedNode node{x, w.packed(layer->weight, layer.node()), w.packed(layer->bias, layer.node()),
                                    result};
      return w.add(Code::FullyConnected, node, layer->bounds);
    }
    const bool goes_on = layer->bias || layer->bounds != Range{};
    const Id product = goes_on ? w.step(layer.result().type()) : result;
    if (packs_weight) {
      w.add(Code::FullyConnected, FullyConnectedNode{x, w.packed(layer->weight, layer.node()), no_id, product});
    } else {
      w.add(Code::BatchMatMul, BinaryNode{x, w[layer->weight], product, transposes_second});
    }
    if (layer->bias) return w.add(Code::Add, BinaryNode{product, w[*layer->bias], result}, layer->bounds);
    if (goes_on) w.add(Code::Clamp, UnaryNode{product, result}, layer->bounds);
  }

  static void encode(Match<DynamicLinear> layer, Writer& w) {
    const FullyConnectedNode node{w.rounded_as_it_runs(layer->input, 1),
                                  w.scaled_integers(layer->weight, layer->scales, layer.node()),
                                  w.packed(layer->bias, layer.node()), w[layer.result()]};
    w.add(Code::FullyConnected, node, layer->bounds);
  }

  static void encode(Match<NhwcConv2d> conv, Writer& w) {
    const Int groups = floor_div(conv->input.size(3), conv->weight.size(3)).fixed();
    const Id x = w[conv->input], weight = w.packed(conv->weight, conv.node());
    w.add(Code::Conv2d, convolution(conv, conv->window(), groups, x, weight, w), conv->bounds);
  }

  static void encode(Match<NhwcDepthwiseConv2d> conv, Writer& w) {
    const Id x = w[conv->input], weight = w.packed(conv->weight, conv.node());
    w.add(Code::DepthwiseConv2d, convolution(conv, conv->window(), conv->input.size(3).fixed(), x, weight, w),
          conv->bounds);
  }

  static void encode(Match<DynamicConv2d> conv, Writer& w) {
    const Id x = w.rounded_as_it_runs(conv->input, 3),
             weight = w.scaled_integers(conv->weight, conv->scales, conv.node());
    w.add(Code::Conv2d, convolution(conv, conv->window(), 1, x, weight, w), conv->bounds);
  }

  static void encode(Match<NhwcTransposeConv2d> conv, Writer& w) {
    const Window window{{conv->weight.size(1).fixed(), conv->stride[0]},
                        {conv->weight.size(2).fixed(), conv->stride[1]}};
    const Id x = w[conv->input], weight = w.packed(conv->weight, conv.node());
    w.add(Code::TransposeConv2d, convolution(conv, window, 1, x, weight, w));
  }

  static void encode(Match<NhwcMaxPool2d> pool, Writer& w) { add_pool(pool.node(), *pool, Code::MaxPool, w); }
  static void encode(Match<NhwcAvgPool2d> pool, Writer& w) { add_pool(pool.node(), *pool, Code::AveragePool, w); }

  static void encode(Match<NhwcResizeBilinear> resize, Writer& w) {
    const Numbers sizes = numbers(resize->output_size);
    w.add(Code::ResizeBilinear, ResizeNode{sizes[0], sizes[1], w[resize->input], w[resize.result()],
                                           resize->align_corners ? aligns_corners : 0});
  }

 private:
  struct Part {
    Id id;
    Size length;
  };

  static void add_plain(const Node& node, Code code, Writer& w, Range bounds = {}) {
    if (node.operand_count() == 1) return w.add(code, UnaryNode{w[node.operand(0)], w[node.result()]}, bounds);
    w.add(code, BinaryNode{w[node.operand(0)], w[node.operand(1)], w[node.result()]}, bounds);
  }

  static void add_reshape(Id input, const Shape& shape, Id result, Writer& w) {
    require(dynamic_axes(shape) <= 1, {"XNNPACK cannot reshape to ", shape, ", since it infers one size at most"});
    Numbers sizes;
    for (const Size& size : shape) sizes.push_back(size.is_fixed() ? number(size.fixed()) : 0);
    w.add(Code::Reshape, AxesNode{number(sizes.length()), sizes, input, result});
  }

  static Part joined(Match<Cat> whole, const List<Part>& parts, Writer& w) {
    if (parts.size() == 1) return parts[0];
    Type type = whole.result().type();
    type.shape[whole->dim] = 0;
    for (const Part& part : parts) type.shape[whole->dim] = type.shape[whole->dim] + part.length;
    const Id result = w.step(type);
    add_cat(parts, whole->dim, result, w);
    return {result, type.shape[whole->dim]};
  }

  static void add_cat(const List<Part>& parts, Int axis, Id result, Writer& w) {
    constexpr std::array codes{Code::Concatenate2, Code::Concatenate3, Code::Concatenate4, Code::Concatenate5};
    const auto part = [&](Int i) { return i < parts.length() ? parts[i].id : no_id; };
    w.add(codes.at(parts.size() - 2), CatNode{number(axis), part(0), part(1), part(2), part(3), result, 0, part(4)});
  }

  /// The fields that convolutions and pools begin with.
  template <class Table>
  static Table with_window(const Window& window) {
    const WindowAxis &rows = window[0], &columns = window[1];
    return {number(rows.before),   number(columns.after),   number(rows.after),  number(columns.before),
            number(rows.kernel),   number(columns.kernel),  number(rows.stride), number(columns.stride),
            number(rows.dilation), number(columns.dilation)};
  }

  template <class Op>
  static ConvolutionNode convolution(Match<Op> conv, const Window& window, Int groups, Id x, Id weight, Writer& w) {
    auto node = with_window<ConvolutionNode>(window);
    node.group_input_channels = number(conv->input.size(3).fixed() / groups);
    node.group_output_channels = number(conv.result().size(3).fixed() / groups);
    node.groups = number(groups);
    node.input1_id = x;
    node.filter_id = weight;
    node.bias_id = w.packed(conv->bias, conv.node());
    node.output_id = w[conv.result()];
    return node;
  }

  static void add_pool(const Node& node, const NhwcPool2dArgs& pool, Code code, Writer& w) {
    auto table = with_window<PoolNode>(pool.window());
    table.input_id = w[pool.input];
    table.output_id = w[node.result()];
    w.add(code, table, pool.bounds);
  }
};

#ifdef LOWERING_COMPILED
extern template class Writer<>;
extern template struct Encoders<>;
#endif

}  // namespace lowering::detail::xnnpack

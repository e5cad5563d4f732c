// Each op in ExecuTorch's portable kernels. A backend derives from Encoders<>, and adds an encoder for its regions.
#pragma once

#include "../../../ops/forms.hpp"
#include "channels_last_inputs.hpp"
#include "spelled_layers.hpp"
#include "stable_top.hpp"
#include "writer.hpp"

namespace lowering::detail::executorch {

/// The kernel that takes an op's operands and nothing else; null if there is none.
template <class Op>
inline constexpr const char* plain_kernel = nullptr;

// clang-format off
template <> inline constexpr const char* plain_kernel<Abs> = "abs.out";
template <> inline constexpr const char* plain_kernel<BitwiseXor> = "bitwise_xor.Tensor_out";
template <> inline constexpr const char* plain_kernel<Ceil> = "ceil.out";
template <> inline constexpr const char* plain_kernel<Cos> = "cos.out";
template <> inline constexpr const char* plain_kernel<Equal> = "eq.Tensor_out";
template <> inline constexpr const char* plain_kernel<Erf> = "erf.out";
template <> inline constexpr const char* plain_kernel<Exp> = "exp.out";
template <> inline constexpr const char* plain_kernel<FixedPointDiv> = "div.out";
template <> inline constexpr const char* plain_kernel<Floor> = "floor.out";
template <> inline constexpr const char* plain_kernel<Greater> = "gt.Tensor_out";
template <> inline constexpr const char* plain_kernel<GreaterEqual> = "ge.Tensor_out";
template <> inline constexpr const char* plain_kernel<Less> = "lt.Tensor_out";
template <> inline constexpr const char* plain_kernel<LessEqual> = "le.Tensor_out";
template <> inline constexpr const char* plain_kernel<Log> = "log.out";
template <> inline constexpr const char* plain_kernel<LogicalAnd> = "logical_and.out";
template <> inline constexpr const char* plain_kernel<LogicalNot> = "logical_not.out";
template <> inline constexpr const char* plain_kernel<LogicalOr> = "logical_or.out";
template <> inline constexpr const char* plain_kernel<Maximum> = "maximum.out";
template <> inline constexpr const char* plain_kernel<Minimum> = "minimum.out";
template <> inline constexpr const char* plain_kernel<Mul> = "mul.out";
template <> inline constexpr const char* plain_kernel<Neg> = "neg.out";
template <> inline constexpr const char* plain_kernel<NotEqual> = "ne.Tensor_out";
template <> inline constexpr const char* plain_kernel<Pow> = "pow.Tensor_Tensor_out";
template <> inline constexpr const char* plain_kernel<PowOfPositive> = "pow.Tensor_Tensor_out";
template <> inline constexpr const char* plain_kernel<Reciprocal> = "reciprocal.out";
template <> inline constexpr const char* plain_kernel<Round> = "round.out";
template <> inline constexpr const char* plain_kernel<Rsqrt> = "rsqrt.out";
template <> inline constexpr const char* plain_kernel<Sigmoid> = "sigmoid.out";
template <> inline constexpr const char* plain_kernel<Sin> = "sin.out";
template <> inline constexpr const char* plain_kernel<Sqrt> = "sqrt.out";
template <> inline constexpr const char* plain_kernel<Tanh> = "tanh.out";
template <> inline constexpr const char* plain_kernel<Where> = "where.self_out";
// clang-format on

template <class Deferred = void>
struct Encoders {
  using Writer = executorch::Writer<Deferred>;

  static constexpr const char* identifier = "ET12";
  static constexpr bool holds_metadata = true;

  static Model build(const Job<Writer>& job) { return Writer::build(job); }
  static FileLayout lay_out(const Model& model) { return with_header(flatbuffer_of(model.program, identifier), model); }

  static Requirements requirements_of(const Model& model) {
    Requirements needed{.arena_bytes = 0, .npu_scratch_bytes = model.npu_scratch_bytes};
    const auto note = [](List<std::string>& names, const std::string& name) {
      if (!names.contains(name)) names.push_back(name);
    };
    for (const ExecutionPlan& method : model.program.execution_plan) {
      for (const auto& [name, overload] : method.operators)
        note(needed.kernels, overload.empty() ? name : detail::text({name, ".", overload}));
      for (const BackendDelegate& delegate : method.delegates) note(needed.delegates, delegate.id);
      needed.arena_bytes = std::max(*needed.arena_bytes, method.non_const_buffer_sizes.back());
    }
    return needed;
  }

  // Elementwise

  template <class Op>
    requires(plain_kernel<Op> != nullptr)
  static void encode(Match<Op> op, Writer& w) {
    call(op.node(), plain_kernel<Op>, w);
  }

  static void encode(Match<Add> sum, Writer& w) { call(sum.node(), "add.out", w, 1); }
  static void encode(Match<Sub> gap, Writer& w) { call(gap.node(), "sub.out", w, 1); }

  /// The optimized div.out multiplies by the reciprocal of a single number, so that 21 / 7 is above 3.
  static void encode(Match<Div> quotient, Writer& w) {
    if (element_count(quotient->other.shape()).range().low > 1) return call(quotient.node(), "div.out", w);
    call(quotient.node(), "div.out_mode", w, std::nullopt);
  }

  static void encode(Match<FloorDiv> quotient, Writer& w) { call(quotient.node(), "div.out_mode", w, "floor"); }
  static void encode(Match<TruncDiv> quotient, Writer& w) { call(quotient.node(), "div.out_mode", w, "trunc"); }
  static void encode(Match<Gelu> gelu, Writer& w) { call(gelu.node(), "gelu.out", w, gelu->approximate.c_str()); }
  static void encode(Match<LeakyRelu> relu, Writer& w) { call(relu.node(), "leaky_relu.out", w, relu->negative_slope); }

  static void encode(Match<Elu> elu, Writer& w) { call(elu.node(), "elu.out", w, 1, 1, 1); }

  static void encode(Match<Clamp> clamp, Writer& w) {
    w.set(clamp.result(), w.code().clamped(w[clamp->self], clamp->bounds));
  }

  static void encode(Match<ClampedAdd> sum, Writer& w) {
    const Slot whole = w.code().call("add.out", sum.result().type(), w[sum->self], w[sum->other], 1);
    w.set(sum.result(), w.code().clamped(whole, sum->bounds));
  }

  static void encode(Match<HardSwish> function, Writer& w) {
    auto& k = w.code();
    const Slot x = w[function->self], gate = k.clamped(k.map("add.Scalar_out", x, 3, 1), {0, 6});
    w.set(function.result(), k.map("div.Scalar_out", k.map("mul.out", x, gate), 6));
  }

  // Types

  static void encode(Match<Cast> change, Writer& w) {
    w.set(change.result(), w.code().cast(w[change->self], change->dtype));
  }
  static void encode(Match<Reinterpret> view, Writer& w) { w.set(view.result(), w[view->self]); }

  static void encode(Match<WidenWeights> wide, Writer& w) {
    w.set(wide.result(), w.code().cast(w[wide->self], DType::Float32));
  }

  static void encode(Match<RoundToInteger> change, Writer& w) {
    w.set(change.result(), w.code().saturated(w.code().map("round.out", w[change->self]), change->dtype));
  }

  /// empty() gives a tensor its sizes, and leaves its bytes alone.
  static void encode(Match<BitCast> change, Writer& w) {
    auto& k = w.code();
    const Slot bits = k.copied(w[change->self]), seen = k.tensor_in(bits.area, change.result().type());
    if (!is_fixed(bits.shape)) k.call_plainly("empty.out", k.sizes(bits), std::nullopt, seen, seen);
    w.set(change.result(), seen);
  }

  static void encode(Match<Requantize> change, Writer& w) {
    Slot x = w[change->self];
    if (const SharedQuantization& from = change->self.type().quantization)
      x = layers(w).dequantized(x, *from, change->self.dtype());
    w.set(change.result(), change->quantization ? layers(w).quantized(x, *change->quantization) : x);
  }

  static void encode(Match<Table> /*table*/, Writer& /*w*/) {
    fail({"a table of quantized values runs only in a delegate"});
  }

  // Movement

  static void encode(Match<Identity> copy, Writer& w) { w.set(copy.result(), w[copy->self]); }
  static void encode(Match<Flip> flip, Writer& w) { call(flip.node(), "flip.out", w, Ints{flip->dim}); }
  static void encode(Match<Permute> move, Writer& w) {
    w.set(move.result(), w.code().permuted(w[move->self], move->dims));
  }

  static void encode(Match<ChannelsLastInput> view, Writer& w) {
    w.set(view.result(), w.code().declare_order(w[view->self], detail::to_channels_last(4)));
  }

  static void encode(Match<Reshape> view, Writer& w) {
    w.set(view.result(), w.code().view(w[view->self], view.result().shape(), known_sizes(view.result().shape())));
  }

  /// Filling is several times as fast as expanding.
  static void encode(Match<Expand> wide, Writer& w) {
    if (const LazyTensor* data = unquantized_data(wide->self);
        data != nullptr && data->count() == 1 && is_fixed(wide->size)) {
      const Tensor value = data->load().reshaped({});
      return w.set(wide.result(), w.code().call("full.out", wide.result().type(), known_sizes(wide->size), value));
    }
    w.set(wide.result(), w.code().expanded(w[wide->self], known_sizes(wide->size)));
  }

  static void encode(Match<Cat> whole, Writer& w) {
    w.set(whole.result(), w.code().call("cat.out", whole.result().type(), w.all(whole->tensors), whole->dim));
  }

  static void encode(Match<Slice> cut, Writer& w) {
    Slot x = w[cut->self];
    for (const Int axis : iota(x.rank())) {
      if (!cut->cuts(axis)) continue;
      const auto bound = [&](const Size& place) {
        return Count{detail::constant_bound(place, cut->self.size(axis)).value()};
      };
      x = w.code().sliced(x, axis, bound(cut->starts[axis]), bound(detail::slice_end(*cut, axis)), cut->steps[axis],
                          cut->sizes[axis]);
    }
    w.set(cut.result(), x);
  }

  static void encode(Match<Pad> pad, Writer& w) {
    Tensor value = Tensor::of_scalar(pad->value, pad->self.dtype());
    if (const SharedQuantization& q = pad.result().type().quantization)
      value = detail::quantized(value, *q, detail::range_of(q->storage));
    w.set(pad.result(), w.code().padded(w[pad->self], pad->before, pad->after, value));
  }

  static void encode(Match<NhwcResizeNearest> resize, Writer& w) {
    auto& k = w.code();
    const Counts sizes = k.sizes(w[resize->input]), cells{sizes[0], sizes[1], {1}, sizes[2], {1}, sizes[3]};
    const Slot squares =
        k.expanded(k.view(w[resize->input], cells), cells.with(2, {resize->factor}).with(4, {resize->factor}));
    w.set(resize.result(), k.view(squares, known_sizes(resize.result().shape())));
  }

  // Indexing

  static void encode(Match<Gather> picks, Writer& w) {
    w.set(picks.result(), w.code().gathered(w[picks->self], picks->dim, w[picks->index]));
  }

  static void encode(Match<GatherRows> picks, Writer& w) {
    auto& k = w.code();
    const Counts sizes = k.sizes(w[picks->self]), rows = k.sizes(w[picks->index]);
    const Slot column = k.view(k.cast(w[picks->index], DType::Int64), rows + Counts{{1}});
    const Slot index = k.expanded(column, rows + sizes.last(1));
    w.set(picks.result(), k.call("gather.out", picks.result().type(), w[picks->self], 1, index, false));
  }

  static void encode(Match<Scatter> write, Writer& w) {
    put(write.node(), {write->dim, w[write->index]}, write->source, w);
  }

  static void encode(Match<SegmentSum> sums, Writer& w) {
    auto& k = w.code();
    const Type& type = sums.result().type();
    const Slot zeros = k.call("zeros.out", type, k.elements(w[sums->sizes], sums->size));
    const Slot column = k.view(k.cast(w[sums->index], DType::Int64), {k.size(w[sums->index], 0), {1}});
    const Slot index = k.expanded(column, k.sizes(w[sums->self]));
    w.set(sums.result(), k.call("scatter_add.out", type, zeros, 0, index, w[sums->self]));
  }

  static void encode(Match<UpdateSlice> write, Writer& w) {
    auto& k = w.code();
    Ints axes = iota(write->self.rank());
    axes.erase_if([&](Int axis) { return write->update.size(axis) == write->self.size(axis); });
    require(axes.size() <= 1 && write->self.rank() > 0, {"ExecuTorch updates a slice along one axis only"});
    const Int axis = axes.empty() ? 0 : axes[0];
    const Slot steps = k.arange(k.size(w[write->update], axis), DType::Int64);
    put(write.node(), {axis, k.map("add.Scalar_out", steps, k.read(w[write->starts], axis), 1)}, write->update, w);
  }

  static void encode(Match<Nonzero> places, Writer& w) {
    auto& k = w.code();
    const Slot column = k.call("nonzero.out", {DType::Int64, {places->count, 1}}, w[places->mask]);
    w.set(places.result(), k.flattened(k.cast(column, DType::Int32)));
  }

  // Dynamic sizes

  static void encode(Match<DefineSize> definition, Writer& w) { w.set(definition.result(), w[definition->count]); }

  /// The runtime lets a dynamic input have any shape whose elements fit, so even its fixed sizes are read.
  static void encode(Match<ShapeOf> shape, Writer& w) {
    auto& k = w.code();
    const Slot x = w[shape->self];
    Slots parts;
    for (const Int axis : iota(x.rank())) {
      const Count size = is_fixed(x.shape) ? k.size(x, axis) : k.call_for_size("sym_size.int", x.shape[axis], x, axis);
      parts.push_back(k.call("full.out", {DType::Int32, {1}}, Ints{1}, size));
    }
    w.set(shape.result(), k.call("cat.out", shape.result().type(), parts, 0));
  }

  static void encode(Match<DynamicReshape> view, Writer& w) {
    w.set(view.result(), w.code().view(w[view->self], w.code().elements(w[view->sizes], view->size)));
  }

  static void encode(Match<DynamicExpand> wide, Writer& w) {
    w.set(wide.result(), w.code().expanded(w[wide->self], w.code().elements(w[wide->sizes], wide->size)));
  }

  static void encode(Match<DynamicArange> range, Writer& w) {
    w.set(range.result(), w.code().arange(w.code().element(w[range->end], 0, range->size), DType::Int32));
  }

  static void encode(Match<DynamicSlice> cut, Writer& w) {
    auto& k = w.code();
    Slot x = w[cut->self];
    for (const Int axis : iota(x.rank())) {
      if (cut->size[axis] == x.shape[axis]) continue;
      const Count start = k.read(w[cut->starts], axis), end = k.read(w[cut->ends], axis);
      x = k.sliced(x, axis, start, end, cut->steps[axis], cut->size[axis]);
    }
    w.set(cut.result(), x);
  }

  /// Some standard libraries round a uniform float up to 1.
  static void encode(Match<Draw> draw, Writer& w) {
    auto& k = w.code();
    const Counts sizes = k.elements(w[draw->sizes], draw->size);
    const Slot numbers = k.call(draw->is_normal ? "randn.out" : "rand.out", draw.result().type(), sizes);
    w.set(draw.result(), draw->is_normal ? numbers : k.clamped(numbers, {0, 1 - 0x1p-24}));
  }

  // Reductions

  static void encode(Match<Amax> op, Writer& w) { call(op.node(), "amax.out", w, op->dim, op->keepdim); }
  static void encode(Match<Amin> op, Writer& w) { call(op.node(), "amin.out", w, op->dim, op->keepdim); }
  static void encode(Match<MeanDim> op, Writer& w) {
    call(op.node(), "mean.out", w, op->dim, op->keepdim, std::nullopt);
  }
  static void encode(Match<CumSum> op, Writer& w) { call(op.node(), "cumsum.out", w, op->dim, op->self.dtype()); }
  static void encode(Match<Softmax> op, Writer& w) { call(op.node(), "_softmax.out", w, op->dim, false); }

  static void encode(Match<Sum> op, Writer& w) {
    if (op->self.dtype() != DType::Float32)
      return w.set(op.result(), layers(w).exact_sum(w[op->self], op->dim, op->keepdim));
    call(op.node(), "sum.IntList_out", w, op->dim, op->keepdim, op->self.dtype());
  }

  static void encode(Match<Prod> op, Writer& w) {
    Ints axes = op->dim;
    std::sort(axes.begin(), axes.end());
    Slot x = w[op->self];
    for (const Int axis : axes.reversed()) {
      const Shape rest = op->keepdim ? x.shape.with(axis, 1) : x.shape.dropping(axis);
      x = w.code().call("prod.int_out", {x.dtype, rest}, x, axis, op->keepdim, x.dtype);
    }
    w.set(op.result(), x);
  }

  static void encode(Match<ArgMax> search, Writer& w) {
    const Type wide{DType::Int64, search.result().shape()};
    const Slot places = w.code().call("argmax.out", wide, w[search->self], search->dim, false);
    w.set(search.result(), w.code().cast(places, DType::Int32));
  }

  static void encode(Match<TopK> top, Writer& w) { add_top(top.node(), {top->k}, w); }
  static void encode(Match<DynamicTopK> top, Writer& w) {
    add_top(top.node(), w.code().element(w[top->count], 0, top->k), w);
  }

  // Layers

  static void encode(Match<MatMul> product, Writer& w) {
    const Slot left = product->transpose_self ? w.code().transposed(w[product->self]) : w[product->self];
    const Slot right = product->transpose_other ? w.code().transposed(w[product->other]) : w[product->other];
    w.set(product.result(), layers(w).product(left, right));
  }

  static void encode(Match<Linear> layer, Writer& w) { add_linear(layer, w[layer->weight], w); }

  /// The input is not rounded, which only makes it more exact.
  static void encode(Match<DynamicLinear> layer, Writer& w) {
    add_linear(layer, layers(w).scaled_integers(w[layer->weight], w[layer->scales]), w);
  }

  static void encode(Match<LookUpRows> rows, Writer& w) {
    w.set(rows.result(), layers(w).scaled_integers(w[rows->table], w[rows->scales], w[rows->index]));
  }

  static void encode(Match<NhwcConv2d> conv, Writer& w) { add_convolution(conv, w[conv->weight], {0, 3, 1, 2}, w); }
  static void encode(Match<NhwcDepthwiseConv2d> conv, Writer& w) {
    add_convolution(conv, w[conv->weight], {3, 0, 1, 2}, w);
  }

  static void encode(Match<DynamicConv2d> conv, Writer& w) {
    add_convolution(conv, layers(w).scaled_integers(w[conv->weight], w[conv->scales]), {0, 3, 1, 2}, w);
  }

  static void encode(Match<NhwcTransposeConv2d> conv, Writer& w) {
    w.set(conv.result(), layers(w).transposed_convolution(w[conv->input], w[conv->weight], w[conv->bias], conv->stride,
                                                          conv.result().shape()));
  }

  static void encode(Match<NhwcMaxPool2d> pool, Writer& w) {
    const Slot pooled = layers(w).max_pool(w[pool->input], *pool, pool.result().shape());
    w.set(pool.result(), w.code().clamped(pooled, pool->bounds));
  }

  static void encode(Match<NhwcAvgPool2d> pool, Writer& w) {
    const Slot pooled = layers(w).average_pool(w[pool->input], *pool, pool.result().shape());
    w.set(pool.result(), w.code().clamped(pooled, pool->bounds));
  }

  static void encode(Match<NhwcResizeBilinear> resize, Writer& w) {
    const Counts sizes = known_sizes(to_shape(resize->output_size));
    w.set(resize.result(), layers(w).resized(w[resize->input], sizes, resize->align_corners));
  }

  static void encode(Match<DynamicResizeBilinear> resize, Writer& w) {
    const Counts sizes = w.code().elements(w[resize->sizes], resize->output_size);
    w.set(resize.result(), layers(w).resized(w[resize->input], sizes, resize->align_corners));
  }

  // Control flow

  /// A fault is an index past a table of one element.
  static void encode(Match<FailIf> check, Writer& w) {
    auto& k = w.code();
    k.gathered(Slot::of(Tensor(DType::Int32, {1})), 0, k.cast(w[check->fault], DType::Int32));
  }

  static void encode(Match<Cond> cond, Writer& w) {
    auto& k = w.code();
    const Slots results = w.new_tensors(cond.node().types());
    const auto write = [&](const Graph& branch) {
      const Slots outputs = w.inline_graph(branch, w.all(cond->operands));
      for (Int i = 0; i < outputs.length(); ++i) k.copy_into(results[i], outputs[i]);
    };
    const auto to_second = k.jump_unless(w[cond->pred]);
    write(*cond->true_graph);
    const auto to_end = k.jump_unless(false);
    k.aim(to_second, k.next_instruction());
    write(*cond->false_graph);
    k.aim(to_end, k.next_instruction());
    w.set(cond.node(), results);
  }

  static void encode(Match<WhileLoop> loop, Writer& w) {
    auto& k = w.code();
    Slots carried = w.all(loop->carried);
    for (Slot& each : carried) each = k.copied(each);
    const Int start = k.next_instruction();
    const auto to_end = k.jump_unless(w.inline_graph(*loop->cond_graph, carried)[0]);
    w.inline_body(*loop->body_graph, carried);
    k.aim(k.jump_unless(false), start);
    k.aim(to_end, k.next_instruction());
    w.set(loop.node(), carried);
  }

 protected:
  /// Its arguments are the region's operands, then `constants`, and then its results.
  static void add_delegate(Match<Region> region, std::string id, Bytes payload, Writer& w,
                           const Slots& constants = {}) {
    const Slots results = w.new_tensors(region.node().types());
    w.code().call_delegate(std::move(id), std::move(payload), w.all(region->operands) + constants + results);
    w.set(region.node(), results);
  }

 private:
  static SpelledLayers<Deferred> layers(Writer& w) { return SpelledLayers<Deferred>(w.code()); }

  /// With -1 for a dynamic one.
  static Counts known_sizes(const Shape& shape) {
    Counts sizes;
    for (const Size& size : shape) sizes.push_back({size.is_fixed() ? size : -1});
    return sizes;
  }

  /// Calls a kernel on the node's one to three operands, and then `more`.
  template <class... Arguments>
  static void call(const Node& node, std::string_view kernel, Writer& w, const Arguments&... more) {
    const Slots x = w.all(node.operands());
    const auto with = [&](const auto&... operands) {
      w.set(node.result(), w.code().call(kernel, node.result().type(), operands..., more...));
    };
    if (x.size() == 1) return with(x[0]);
    x.size() == 2 ? with(x[0], x[1]) : with(x[0], x[1], x[2]);
  }

  static void put(const Node& node, const IndexAlong& places, Value source, Writer& w) {
    const Slot whole = w.to_update(node);
    w.code().call_plainly("index_put_", whole, places, w[source], false, whole);
    w.set(node.result(), whole);
  }

  static void add_top(const Node& node, const Count& count, Writer& w) {
    w.set(node, StableTop<Deferred>(w.code())(w[node.operand(0)], count));
  }

  template <class Op>
  static void add_linear(Match<Op> layer, const Slot& weight, Writer& w) {
    w.set(layer.result(), w.code().clamped(layers(w).linear(w[layer->input], weight, w[layer->bias]), layer->bounds));
  }

  template <class Op>
  static void add_convolution(Match<Op> conv, const Slot& weight, const Ints& to_oihw, Writer& w) {
    const Slot result = layers(w).convolution(w[conv->input], w.code().permuted(weight, to_oihw), w[conv->bias],
                                              conv->window(), conv.result().shape());
    w.set(conv.result(), w.code().clamped(result, conv->bounds));
  }
};

#ifdef LOWERING_COMPILED
extern template class Method<>;
extern template class Kernels<>;
extern template class SpelledLayers<void>;
extern template class Writer<>;
extern template struct Encoders<>;
#endif

}  // namespace lowering::detail::executorch

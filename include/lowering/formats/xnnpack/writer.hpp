// Builds the graph of one region for XNNPACK. The weights that it packs are named data of the file around it.
//
// With its weight cache on, as on phones, the runtime frees all named data once the graph is loaded, while XNNPACK
// keeps pointers to what it has not packed. So any other constant is an argument of each call.
#pragma once

#include <lowering/formats/executorch/method.hpp>
#include <lowering/weights/rewritten_rows.hpp>

#include "../../../ops/scaled_integers.hpp"
#include "fused_chains.hpp"
#include "schema.hpp"

namespace lowering::detail::xnnpack {

/// As the unsigned field that the schema has for it.
inline uint32_t number(Int size) { return static_cast<uint32_t>(wire::int32(size)); }

/// The same for several.
inline Numbers numbers(const Ints& sizes) {
  Numbers narrow;
  for (const Int size : sizes) narrow.push_back(number(size));
  return narrow;
}

/// A region, as the delegate takes it. Its arguments are the region's inputs, the constants, and then its outputs.
struct Payload {
  Bytes bytes;
  executorch::Slots constants;
};

/// It is a template so that only a program that writes this format compiles the writers of its tables.
template <class Deferred = void>
class Writer {
 public:
  static Payload build(const Job<Writer>& job, executorch::Segments& segments) {
    const Graph& graph = *job.entries[0].graph;
    Writer writer(job, segments);
    for (const Value input : graph.inputs()) writer.ids_[input] = writer.add_end(writer.inputs_, input.type());
    for (const Value output : graph.output_values())
      writer.ids_[output] = writer.add_end(writer.outputs_, output.type());
    FusedChains chains;
    for (const Node* node : graph.order()) {
      if (node->is_leaf()) continue;
      job.encode(*node, writer);
      if (chains.must_end_after(*node)) writer.end_chain(node->result());
    }
    writer.declare_ends();
    return {with_header(flatbuffer_of(writer.graph_, "XN01")), writer.constants_};
  }

  Id operator[](Value value) {
    std::optional<Id>& id = ids_[value];
    if (!id) id = is_constant(value) ? argument(data_of(value), value.type()) : step(value.type());
    return *id;
  }

  /// A value on the way to a node's result.
  Id step(const Type& type) { return add_value(type, 0); }

  Id constant(const Tensor& values) { return argument(values, {values.dtype(), to_shape(values.shape())}); }

  /// A weight or a bias. The runtime frees it once it is packed, so it serves this layer alone.
  Id packed(const OptionalValue& value, const Node& layer) {
    return value ? add_value(value->type(), add_data(data_of(*value), use_by(layer))) : no_id;
  }

  /// The same for a weight with a scale for each row, or for each block of a row.
  Id scaled_integers(Value integers, Value scales, const Node& layer) {
    const LazyTensor &weight = data_of(integers), &factors = data_of(scales);
    const bool is_int4 = weight.dtype() == DType::Int4;
    const std::uint64_t use = detail::Digest().add(use_by(layer)).add(factors.digest()).value();
    const uint32_t data = add_data(is_int4 ? detail::unsigned_nibbles(weight) : weight, use);
    if (factors.count() == weight.shape()[0]) {
      const Reals each = factors.load().reals();
      const TensorValue table =
          table_of(is_int4 ? Datatype::Int4ByChannel : Datatype::Int8ByChannel, integers.shape(), data);
      return add_quantized(table, PerChannelQuant{{each.begin(), each.end()}});
    }
    const PerChannelGroupQuant blocks{.scale = {},
                                      .group_size = wire::int32(detail::run_length(integers, scales)),
                                      .scale_buffer_idx = add_data(factors.cast(DType::BFloat16), use),
                                      .num_scales = number(factors.count())};
    return add_quantized(table_of(Datatype::Int4ByBlock, integers.shape(), data), blocks);
  }

  /// `x` in int8, with a scale that is found at run time for each block of its last `axes`.
  Id rounded_as_it_runs(Value x, int axes) {
    const Id input = (*this)[x];
    const Id rounded = add_quantized(table_of(Datatype::DynamicInt8, x.shape(), 0), PerTokenDynamicQuant{axes});
    add(Code::Convert, UnaryNode{input, rounded});
    return rounded;
  }

  template <class Table>
  void add(Code code, Table table, Range bounds = {}) {
    XNode& node = graph_.xnodes.emplace_back(XNode{{static_cast<int>(code), std::move(table)}});
    if (bounds != Range{}) node.output_min_max = {static_cast<float>(bounds.low), static_cast<float>(bounds.high)};
  }

 private:
  /// An argument of the call. Its table waits until its position is known.
  struct End {
    Id id;
    Type type;
  };

  Writer(const Job<Writer>& job, executorch::Segments& segments) : blobs_(job.blobs), segments_(&segments) {
    graph_.constant_data.emplace_back();
  }

  Id add_end(List<End>& ends, const Type& type) {
    ends.push_back({number(graph_.xvalues.length()), type});
    graph_.xvalues.emplace_back();
    return ends.back().id;
  }

  /// Equal constants are one argument.
  Id argument(const LazyTensor& data, const Type& type) {
    List<End>& alike = arguments_by_blob_[blobs_->add(data)];
    for (const End& known : alike) {
      if (known.type == type) return known.id;
    }
    constants_.push_back(executorch::Slot::of(data.shape().empty() ? data.reshaped({1}) : data));
    alike.push_back({add_end(inputs_, type), type});
    return alike.back().id;
  }

  void declare_ends() {
    constexpr Int most_arguments = 4096;
    const List<End> ends = inputs_ + outputs_;
    require(ends.length() <= most_arguments,
            {"a region has more than ", most_arguments, " inputs, outputs and small constants; try --delegate none"});
    graph_.num_externs = number(ends.length());
    for (Int position = 0; position < ends.length(); ++position) {
      const auto& [id, type] = ends[position];
      const bool is_input = position < inputs_.length();
      TensorValue table = table_of(Datatype::Float32, type.shape, 0);
      table.id_out = id;
      table.external_id = number(position);
      table.flags = is_input ? TensorValue::is_input : TensorValue::is_output;
      graph_.xvalues[id] = value_of(table, type.quantization);
      (is_input ? graph_.input_ids : graph_.output_ids).push_back(id);
    }
  }

  /// Its readers get it through a node that changes nothing, but has a second argument.
  void end_chain(Value value) {
    const SharedQuantization& q = value.type().quantization;
    const Id neutral = q ? argument(Tensor::of_scalar(lowest_of(DType::Int8), DType::Int8), {value.dtype(), {}, q})
                         : constant(Tensor::of_scalar(1, DType::Float32));
    const Id given = (*this)[value], same = step(value.type());
    add(q ? Code::Maximum : Code::Multiply, BinaryNode{given, neutral, same});
    ids_[value] = same;
  }

  /// It says where the graph lies, and that no constants follow. Without it, the runtime looks up no keys.
  static Bytes with_header(const Bytes& graph) {
    constexpr uint32_t graph_start = 32;
    constexpr std::uint16_t header_bytes = 30;
    Bytes payload = Bytes::filled(graph_start, std::byte{0}) + graph;
    detail::store(payload.data() + 4, 0, std::array{'X', 'H', '0', '0'});
    detail::store(payload.data() + 8, 0, header_bytes);
    detail::store(payload.data() + 10, 0, std::array{graph_start, number(graph.length()), number(payload.length())});
    return payload;
  }

  static const LazyTensor& data_of(Value constant) { return Match<Constant>(constant.node())->data; }

  /// What a layer's packed weights depend on, but for their own numbers.
  static std::uint64_t use_by(const Node& layer) {
    detail::Digest digest;
    digest.add_all(layer.op().name).add_all(fixed(layer.operand(1).shape()));
    if (const auto* conv = layer.args_if<NhwcTransposeConv2dArgs>()) digest.add_all(conv->stride);
    if (layer.operand(0).rank() == 4) digest.add_all(example_sizes(layer.operand(0).shape().last(1)));
    for (const Value value : layer.operands() + layer.results()) {
      if (const SharedQuantization& q = value.type().quantization) digest.add_all(q->scales).add_all(q->zero_points);
    }
    return digest.value();
  }

  uint32_t add_data(const LazyTensor& data, std::uint64_t use) {
    const auto bytes = static_cast<std::uint64_t>(data.byte_size());
    graph_.constant_data.push_back({ConstantData::by_key, bytes, segments_->key_of(data, use)});
    return number(graph_.constant_data.length() - 1);
  }

  /// The delegate works out all sizes again on each call, so any that fit will do here.
  TensorValue table_of(Datatype datatype, const Shape& shape, uint32_t data) const {
    const Numbers dims = numbers(example_sizes(shape.empty() ? Shape{1} : shape));
    return {datatype, number(dims.length()), dims, data, no_id, 0, number(graph_.xvalues.length())};
  }

  static XValue value_of(TensorValue table, const SharedQuantization& q) {
    if (!q) return {{TensorValue::tag, table}};
    const bool is_bias = q->storage == DType::Int32;
    if (q->per_tensor()) {
      table.datatype = is_bias ? Datatype::Int32 : Datatype::Int8;
      return quantized(table, PerTensorQuant{static_cast<float>(q->scales[0]), wire::int32(q->zero_points[0])});
    }
    table.datatype = is_bias ? Datatype::Int32ByChannel : Datatype::Int8ByChannel;
    return quantized(table, PerChannelQuant{{q->scales.begin(), q->scales.end()}, wire::int32(q->axis)});
  }

  template <class Parameters>
  static XValue quantized(const TensorValue& table, Parameters parameters) {
    return {{QuantizedTensorValue::tag, QuantizedTensorValue{table, {Parameters::tag, std::move(parameters)}}}};
  }

  Id add_value(const Type& type, uint32_t data) {
    const TensorValue table = table_of(Datatype::Float32, type.shape, data);
    graph_.xvalues.push_back(value_of(table, type.quantization));
    return table.id_out;
  }

  template <class Parameters>
  Id add_quantized(const TensorValue& table, Parameters parameters) {
    graph_.xvalues.push_back(quantized(table, std::move(parameters)));
    return table.id_out;
  }

  Blobs* blobs_;
  executorch::Segments* segments_;
  XnnGraph graph_;
  ValueMap<std::optional<Id>> ids_;
  List<End> inputs_, outputs_;
  executorch::Slots constants_;
  detail::Dictionary<Int, List<End>> arguments_by_blob_;
};

}  // namespace lowering::detail::xnnpack

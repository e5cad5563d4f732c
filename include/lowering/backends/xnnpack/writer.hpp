// Builds the graph of one region for XNNPACK. Its weights are named data of the file around it.
#pragma once

#include "../../../ops/scaled_integers.hpp"
#include "../../weights/rewritten_rows.hpp"
#include "../executorch/segments.hpp"
#include "schema.hpp"

namespace lowering::xnnpack {

/// As the unsigned field that the schema has for it.
inline uint32_t number(Int size) { return static_cast<uint32_t>(wire::int32(size)); }

/// The same for several.
inline Numbers numbers(const Ints& sizes) {
  Numbers narrow;
  for (const Int size : sizes) narrow.push_back(number(size));
  return narrow;
}

/// It is a template so that only a program that writes this format compiles the writers of its tables.
template <class Deferred = void>
class Writer {
 public:
  /// The delegate's payload. Its arguments are the region's inputs, and then its outputs.
  static Bytes build(const Job<Writer>& job, executorch::Segments& segments) {
    constexpr Int most_arguments = 4096;
    const Graph& graph = *job.entries[0].graph;
    Writer writer(segments);
    XnnGraph& tables = writer.graph_;
    const Values ends = graph.inputs() + graph.output_values();
    require(ends.length() <= most_arguments, {"a region has more than ", most_arguments, " inputs and outputs"});
    for (const Value end : ends) {
      const bool is_input = tables.xvalues.length() < graph.inputs().length();
      writer.ids_[end] = writer.add_value(end.type(), 0, is_input ? TensorValue::is_input : TensorValue::is_output);
      (is_input ? tables.input_ids : tables.output_ids).push_back(*writer.ids_[end]);
    }
    tables.num_externs = number(ends.length());
    for (const Node* node : graph.order()) {
      if (!node->is_leaf()) job.encode(*node, writer);
    }
    return with_header(flatbuffer_of(tables, "XN01"));
  }

  Id operator[](Value value) {
    std::optional<Id>& id = ids_[value];
    if (!id) id = add_value(value.type(), is_constant(value) ? add_data(data_of(value), 0) : 0);
    return *id;
  }

  /// A value on the way to a node's result.
  Id step(const Type& type) { return add_value(type, 0); }

  Id constant(const Tensor& values) {
    return add_value({values.dtype(), to_shape(values.shape())}, add_data(values, 0));
  }

  /// A weight or a bias. The runtime frees it once it is packed, so it serves this layer alone.
  Id packed(const OptionalValue& value, const Node& layer) {
    return value ? add_value(value->type(), add_data(data_of(*value), use_by(layer))) : no_id;
  }

  /// The same for a weight with a scale for each row, or for each block of a row.
  Id scaled_integers(Value integers, Value scales, const Node& layer) {
    const LazyTensor &weight = data_of(integers), &factors = data_of(scales);
    const bool is_int4 = weight.dtype() == DType::Int4;
    const std::uint64_t use = lowering::detail::Digest().add(use_by(layer)).add(factors.digest()).value();
    const uint32_t data = add_data(is_int4 ? lowering::detail::unsigned_nibbles(weight) : weight, use);
    if (factors.count() == weight.shape()[0]) {
      const Reals each = factors.load().reals();
      const TensorValue table =
          table_of(is_int4 ? Datatype::Int4ByChannel : Datatype::Int8ByChannel, integers.shape(), data);
      return add_quantized(table, PerChannelQuant{{each.begin(), each.end()}});
    }
    const PerChannelGroupQuant blocks{.scale = {},
                                      .group_size = wire::int32(lowering::detail::run_length(integers, scales)),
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
  explicit Writer(executorch::Segments& segments) : segments_(&segments) { graph_.constant_data.emplace_back(); }

  /// It says where the graph lies, and that no constants follow. Without it, the runtime looks up no keys.
  static Bytes with_header(const Bytes& graph) {
    constexpr uint32_t graph_start = 32;
    constexpr std::uint16_t header_bytes = 30;
    Bytes payload = Bytes::filled(graph_start, std::byte{0}) + graph;
    lowering::detail::store(payload.data() + 4, 0, std::array{'X', 'H', '0', '0'});
    lowering::detail::store(payload.data() + 8, 0, header_bytes);
    lowering::detail::store(payload.data() + 10, 0,
                            std::array{graph_start, number(graph.length()), number(payload.length())});
    return payload;
  }

  static const LazyTensor& data_of(Value constant) { return Match<Constant>(constant.node())->data; }

  /// What a layer's packed weights depend on, but for their own numbers.
  static std::uint64_t use_by(const Node& layer) {
    lowering::detail::Digest digest;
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
  TensorValue table_of(Datatype datatype, const Shape& shape, uint32_t data, uint32_t flags = 0) const {
    const Id id = number(graph_.xvalues.length());
    const Numbers dims = numbers(example_sizes(shape.empty() ? Shape{1} : shape));
    return {datatype, number(dims.length()), dims, data, flags != 0 ? id : no_id, flags, id};
  }

  Id add_value(const Type& type, uint32_t data, uint32_t flags = 0) {
    const SharedQuantization& q = type.quantization;
    TensorValue table = table_of(Datatype::Float32, type.shape, data, flags);
    if (!q) {
      graph_.xvalues.push_back({{TensorValue::tag, table}});
      return table.id_out;
    }
    const bool is_bias = q->storage == DType::Int32;
    if (q->per_tensor()) {
      table.datatype = is_bias ? Datatype::Int32 : Datatype::Int8;
      return add_quantized(table, PerTensorQuant{static_cast<float>(q->scales[0]), wire::int32(q->zero_points[0])});
    }
    table.datatype = is_bias ? Datatype::Int32ByChannel : Datatype::Int8ByChannel;
    return add_quantized(table, PerChannelQuant{{q->scales.begin(), q->scales.end()}, wire::int32(q->axis)});
  }

  template <class Parameters>
  Id add_quantized(const TensorValue& table, Parameters parameters) {
    const QuantizedTensorValue value{table, {Parameters::tag, std::move(parameters)}};
    graph_.xvalues.push_back({{QuantizedTensorValue::tag, value}});
    return table.id_out;
  }

  executorch::Segments* segments_;
  XnnGraph graph_;
  ValueMap<std::optional<Id>> ids_;
};

}  // namespace lowering::xnnpack

// How the writer fills the tables of a model.
#pragma once

#include "custom_operators.hpp"
#include "metadata.hpp"
#include "names.hpp"
#include "writer.hpp"

namespace lowering::detail::tflite {

LOWERING_INLINE Model Writer::build(const Job<Writer>& job, uint32_t version, Arrangement* arrangement) {
  Model model;
  model.version = version;
  model.description = "lowering";
  model.subgraphs.extend_to(job.entries.length());
  Variables variables;
  for (const EntryPoint& entry : job.entries) Writer(job, model, arrangement).write_entry(entry, variables);
  if (!variables.initial.empty()) Writer(job, model, nullptr).write_initializer(variables);
  make_names_unique(model);
  model.buffers.emplace_back();
  for (const Int blob : iota(job.blobs->all().length())) model.buffers.push_back({{blob}, {blob}, {blob}});
  if (const WriteOptions& options = *job.options; !options.metadata.empty())
    model.add_metadata("TFLITE_METADATA",
                       metadata::describe(*job.entries[0].graph, options.metadata, options.state_as_variables));
  return model;
}

LOWERING_INLINE Bytes Writer::trailer_of(const ModelMetadata& given, Int start) {
  return given.labels.empty() ? Bytes()
                              : metadata::zipped(metadata::labels_file, join(given.labels, "\n") + "\n", start);
}

LOWERING_INLINE int32_t Writer::tensor(const OptionalValue& value) {
  if (!value) return -1;
  std::optional<int32_t>& index = tensors_[*value];
  if (!index)
    index = add_tensor(value->type(), is_constant(*value) ? &Match<Constant>(value->node())->data : nullptr,
                       name_of(*value));
  return *index;
}

LOWERING_INLINE Indices Writer::tensors(const Values& values) {
  Indices indices;
  for (const Value value : values) indices.push_back(tensor(value));
  return indices;
}

LOWERING_INLINE int32_t Writer::constant(const lowering::Tensor& values, const SharedQuantization& quantization) {
  const LazyTensor data(values);
  return add_tensor({values.dtype(), to_shape(values.shape()), quantization}, &data, {});
}

LOWERING_INLINE int32_t Writer::constant(const LazyTensor& data) {
  return add_tensor({data.dtype(), to_shape(data.shape())}, &data, {});
}

LOWERING_INLINE int32_t Writer::integers(const Ints& values) {
  wire::int32s(values);  // throws unless they fit
  return constant(lowering::Tensor::of_integers(values, DType::Int32));
}

LOWERING_INLINE int32_t Writer::integer(Int value) {
  return constant(lowering::Tensor::of_scalar(wire::int32(value), DType::Int32));
}

LOWERING_INLINE int32_t Writer::scaled_integers(Value integers, Value scales) {
  require(is_constant(integers) && is_constant(scales), {"its weight and its scales must be constants"});
  WeightTensor& known = weights_[integers];
  if (known.scales == scales) return known.index;
  const QuantizationParameters quantization = quantization_of(integers, scales);
  known = {scales, add_tensor(integers.type(), &Match<Constant>(integers.node())->data, name_of(integers))};
  subgraph_.tensors[known.index].quantization = quantization;
  return known.index;
}

LOWERING_INLINE Operator& Writer::add(const Node& node, Code code, Indices inputs, wire::Union options) {
  return add_operator({{}, {}, version_of(code, node), code}, std::move(inputs), tensors(node.results()),
                      std::move(options));
}

LOWERING_INLINE int32_t Writer::add_step(Code code, Indices inputs, const Type& type, wire::Union options) {
  const int32_t result = add_tensor(type, nullptr, {});
  add_step(code, std::move(inputs), Indices{result}, std::move(options));
  return result;
}

LOWERING_INLINE void Writer::add_step(Code code, Indices inputs, Indices outputs, wire::Union options) {
  add_operator({.builtin_code = code}, std::move(inputs), std::move(outputs), std::move(options));
}

LOWERING_INLINE void Writer::add_custom(const Node& node, std::string name) {
  add_custom(node, std::move(name), flexbuffer_of(node.fields()));
}

LOWERING_INLINE void Writer::add_custom(const Node& node, std::string name, Bytes options) {
  Indices inputs;
  for (const OptionalValue& operand : operands_with_gaps(node.fields())) inputs.push_back(tensor(operand));
  Operator& op = add_operator({{}, std::move(name), 1, Code::Custom}, inputs, tensors(node.results()));
  op.custom_options = {std::move(options)};
}

LOWERING_INLINE void Writer::add_composite(const Node& node, const std::string& name) {
  Fields attributes = node.fields();
  attributes.erase_if(
      [](const Field& field) { return field.as<Values>() != nullptr || field.as<Subgraph>() != nullptr; });
  add_composite(node, name, attributes);
}

LOWERING_INLINE void Writer::add_composite(const Node& node, const std::string& name, const Fields& attributes) {
  require(node.subgraphs().size() == 1, {"a composite has one body"});
  const Bytes map = flexbuffer_of(attributes);
  const auto* first = reinterpret_cast<const std::uint8_t*>(map.data());
  const CompositeOptions options{name, subgraph(*node.subgraphs()[0]), {first, first + map.size()}};
  add(node, Code::Composite, tensors(node.operands())).builtin_options_2 = {CompositeOptions::second_tag, options};
}

LOWERING_INLINE int32_t Writer::subgraph(const Graph& graph) {
  const Int index = model_->subgraphs.length();
  model_->subgraphs.emplace_back();
  Writer inner(*job_, *model_, arrangement_);
  inner.subgraph_.inputs = inner.tensors(graph.inputs());
  inner.write_nodes(graph, order_of(graph), {}, {});
  inner.subgraph_.outputs = inner.tensors(graph.output_values());
  inner.report_tensors(graph, index);
  inner.finish(index, "subgraph_" + std::to_string(index));
  return static_cast<int32_t>(index);
}

LOWERING_INLINE Nodes Writer::order_of(const Graph& graph) const {
  const Nodes* order = arrangement_ != nullptr ? arrangement_->orders.find(&graph) : nullptr;
  return order != nullptr ? *order : graph.order();
}

LOWERING_INLINE void Writer::report_tensors(const Graph& graph, Int index) {
  for (const Node* node : arrangement_ != nullptr ? graph.order() : Nodes{}) {
    for (const Value value : node->results()) {
      if (const std::optional<int32_t> tensor = tensors_[value])
        arrangement_->tensors.push_back({&graph, value, index, *tensor});
    }
  }
}

LOWERING_INLINE std::string Writer::name_of(Value value) {
  if (const auto input = made_by<Input>(value)) return (*input)->name;
  const Nodes readers = is_constant(value) ? value.node().users() : Nodes{};  // a weight is in the module that reads it
  const SharedSource& source = (readers.empty() ? value.node() : *readers[0]).source();
  std::string name = source && !source->module.empty() ? source->module + "/" : "";
  std::replace(name.begin(), name.end(), '.', '/');  // viewers nest by it
  name.append(value.node().op().name).append("_").append(std::to_string(value.node().id()));
  if (value.index() > 0) name.append(":").append(std::to_string(value.index()));
  return name;
}

LOWERING_INLINE int32_t Writer::add_tensor(const Type& type, const LazyTensor* data, std::string name) {
  Tensor& tensor = subgraph_.tensors.emplace_back();
  const auto index = static_cast<int32_t>(subgraph_.tensors.size() - 1);
  tensor.shape = wire::int32s(sizes_or(type.shape, 1));
  tensor.type = tensor_type(type.storage());
  tensor.name = name.empty() ? "argument_" + std::to_string(index) : std::move(name);
  tensor.has_rank = true;
  if (data != nullptr) tensor.buffer = static_cast<uint32_t>(job_->blobs->add(*data) + 1);
  if (!is_fixed(type.shape)) tensor.shape_signature = wire::int32s(sizes_or(type.shape, -1));
  if (const SharedQuantization& q = type.quantization) {
    require(q->block_size == 1, {"quantization by blocks cannot be written"});
    tensor.quantization = {.scale = {q->scales.begin(), q->scales.end()},
                           .zero_point = q->zero_points,
                           .quantized_dimension = wire::int32(q->per_tensor() ? 0 : q->axis)};
  }
  return index;
}

LOWERING_INLINE QuantizationParameters Writer::quantization_of(Value integers, Value scales) {
  const LazyTensor& data = Match<Constant>(scales.node())->data;
  const Int rows = integers.size(0).fixed();
  if (data.count() == rows) {
    const Reals each = data.load().reals();
    return {.scale = {each.begin(), each.end()}, .zero_point = Ints::filled(rows, 0)};
  }
  require(integers.dtype() == DType::Int4 && data.dtype() == DType::Float16,
          {"a weight in blocks must be int4, with float16 scales"});
  const LazyTensor matrix = data.reshaped({rows, data.count() / rows});
  const int32_t index = add_tensor({DType::Float16, to_shape(matrix.shape())}, &matrix, name_of(scales));
  const BlockwiseQuantization blocks{index, -1, wire::int32(detail::run_length(integers, scales))};
  return {.details = {BlockwiseQuantization::tag, blocks}};
}

LOWERING_INLINE Operator& Writer::add_operator(OperatorCode code, Indices inputs, Indices outputs,
                                               wire::Union options) {
  code.deprecated_builtin_code = static_cast<std::int8_t>(std::min(static_cast<int32_t>(code.builtin_code), 127));
  List<OperatorCode>& codes = model_->operator_codes;
  const auto index = static_cast<uint32_t>(codes.index_of(code));
  if (index == codes.size()) codes.push_back(std::move(code));
  return subgraph_.operators.emplace_back(Operator{index, std::move(inputs), std::move(outputs), std::move(options)});
}

LOWERING_INLINE void Writer::write_nodes(const Graph& graph, const Nodes& order, const List<State>& states,
                                         const Indices& handles) {
  subgraph_.tensors.reserve(2 * order.length());  // seldom too few, and moving them is slow
  subgraph_.operators.reserve(order.length());
  const Values outputs = graph.output_values();
  const auto read = [&](int32_t variable, Value x) {
    add_operator({.builtin_code = Code::ReadVariable}, {variable}, {tensor(x)});
  };
  ValueMap<std::optional<int32_t>> to_read, to_assign;
  ValueMap<char> is_idle;  // the copies of states that it only reads
  Ints whole;              // the states that are read first and assigned last
  for (Int i = 0; i < states.length(); ++i) {
    const Value before = graph.inputs()[states[i].input], after = outputs[states[i].output];
    if (detail::is_only_updated(before, after)) {
      to_read[before] = to_assign[after] = handles[i];
    } else {
      read(handles[i], before);
      const bool is_kept = after.node().is<Identity>() && after.node().operand(0) == before && after.use_count() == 1;
      is_idle[after] = is_kept ? 1 : 0;
      if (!is_kept) whole.push_back(i);
    }
  }
  for (const Node* node : detail::Prefetched(order)) {
    if (node->is_leaf() || (node->is<Identity>() && is_idle[node->result()] != 0)) continue;
    const bool updates = node->is<UpdateSlice>();
    if (const auto variable = updates ? to_read[node->operand(0)] : std::nullopt) read(*variable, node->operand(0));
    job_->encode(*node, *this);
    if (const auto variable = updates ? to_assign[node->result()] : std::nullopt)
      assign(*variable, tensor(node->result()));
  }
  for (const Int i : whole) assign(handles[i], tensor(outputs[states[i].output]));
  if (!states.empty()) read_variables_for_each_operand();
}

LOWERING_INLINE void Writer::read_variables_for_each_operand() {
  detail::Dictionary<Int, Operator> readings;  // by the tensor that each gives
  for (Operator& op : std::exchange(subgraph_.operators, {})) {
    for (Int i = 0; i < op.inputs.length(); ++i) {
      const Operator* reading = readings.find(op.inputs[i]);
      if (reading == nullptr || op.inputs.index_of(op.inputs[i]) == i) continue;
      subgraph_.tensors.push_back(Tensor(subgraph_.tensors[op.inputs[i]]));
      op.inputs[i] = wire::int32(subgraph_.tensors.length() - 1);
      subgraph_.operators.push_back(*reading);
      subgraph_.operators.back().outputs = {op.inputs[i]};
    }
    if (model_->operator_codes[op.opcode_index].builtin_code == Code::ReadVariable) readings.insert(op.outputs[0], op);
    subgraph_.operators.push_back(std::move(op));
  }
}

LOWERING_INLINE void Writer::finish(Int index, std::string name) {
  subgraph_.name = std::move(name);
  model_->subgraphs[index] = std::move(subgraph_);
}

LOWERING_INLINE void Writer::write_entry(const EntryPoint& entry, Variables& variables) {
  const Graph& graph = *entry.graph;
  const List<State> states = job_->options->state_as_variables ? graph.states() : List<State>{};
  const List<Output> outputs = graph.outputs();
  SignatureDef signature{{}, {}, entry.name, {}, static_cast<uint32_t>(model_->signature_defs.size())};
  for (Int i = 0; i < graph.inputs().length() - states.length(); ++i) {
    subgraph_.inputs.push_back(tensor(graph.inputs()[i]));
    signature.inputs.push_back({graph.input_name(i), static_cast<uint32_t>(subgraph_.inputs.back())});
  }

  write_nodes(graph, order_of(graph), states, declare_variables(graph, states, variables));

  for (const Output& output : outputs.first(outputs.length() - states.length())) {
    subgraph_.outputs.push_back(tensor(output.value));
    subgraph_.tensors[subgraph_.outputs.back()].name = output.name;
    signature.outputs.push_back({output.name, static_cast<uint32_t>(subgraph_.outputs.back())});
  }
  report_tensors(graph, signature.subgraph_index);
  finish(signature.subgraph_index, entry.name);
  model_->signature_defs.push_back(std::move(signature));
}

LOWERING_INLINE int32_t Writer::handle(const std::string& name) {
  const int32_t index = add_tensor({}, nullptr, name + "_handle");
  subgraph_.tensors.back().type = TensorType::Resource;
  add_operator({.builtin_code = Code::VarHandle}, {}, {index}, {VarHandleOptions::tag, VarHandleOptions{{}, name}});
  return index;
}

LOWERING_INLINE void Writer::assign(int32_t variable, int32_t value) {
  add_operator({.builtin_code = Code::AssignVariable}, {variable, value}, {});
}

LOWERING_INLINE Indices Writer::declare_variables(const Graph& graph, const List<State>& states, Variables& variables) {
  if (states.empty()) return {};
  if (variables.initial.empty()) {
    variables.initializer = model_->subgraphs.length();
    model_->subgraphs.emplace_back();
  }
  add_operator({.builtin_code = Code::CallOnce}, {}, {},
               {CallOnceOptions::tag, CallOnceOptions{static_cast<int32_t>(variables.initializer)}});
  Indices handles;
  for (const State& state : states) {
    const std::string& name = graph.input_name(state.input);
    variables.initial.insert(name, state.initial);
    const LazyTensor& shared = variables.initial[name];
    const bool is_same = shared.dtype() == state.initial.dtype() && shared.shape() == state.initial.shape() &&
                         job_->blobs->add(shared) == job_->blobs->add(state.initial);
    detail::require_fit_for_variable(graph, state, is_same);
    handles.push_back(handle(name));
  }
  return handles;
}

LOWERING_INLINE void Writer::write_initializer(const Variables& variables) {
  for (const auto& [name, data] : variables.initial) {
    const int32_t variable = handle(name);
    assign(variable, add_tensor({data.dtype(), to_shape(data.shape())}, &data, name + "_initial"));
  }
  finish(variables.initializer, "initialize");
}

}  // namespace lowering::detail::tflite

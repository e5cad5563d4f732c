// Builds the tables of a TOSA model. Edges are names, and a constant is an operator.
#pragma once

#include <lowering/serialize/serialize.hpp>

#include "schema.hpp"

namespace lowering::detail::tosa {

/// The schema's name for a dtype.
inline ElementType element_type(DType dtype) {
  switch (dtype) {
    case DType::Bool: return ElementType::Bool;
    case DType::Int4: return ElementType::Int4;
    case DType::Int8: return ElementType::Int8;
    case DType::Int16: return ElementType::Int16;
    case DType::Int32: return ElementType::Int32;
    case DType::Int64: return ElementType::Int48;  // only the accumulators of int16 layers have it
    case DType::Float16: return ElementType::Float16;
    case DType::Float32: return ElementType::Float32;
    default: fail({"TOSA has no ", dtype});
  }
}

/// What an encoder writes to: one region, of one block.
class Writer {
 public:
  static Model build(const Job<Writer>& job) {
    require(job.entries.size() == 1, {"a TOSA file has one entry point; convert each program on its own"});
    require(!job.options->state_as_variables,
            {"TOSA's base profiles have no variables; leave the state as inputs and outputs"});
    Model model{{1, 0, 0, false}, {}};
    FileNames names;
    Writer(job, model, names, 0).write(*job.entries[0].graph, "main");
    return model;
  }

  /// The name of a value's tensor. A constant is written on first use.
  std::string tensor(Value value) {
    std::string& name = names_[value];
    if (!name.empty()) return name;
    if (is_constant(value)) return name = constant(Match<Constant>(value.node())->data);
    return name = add_tensor(value.type().storage(), fixed(value.shape()), fresh_name());
  }

  Names tensors(const Values& values) {
    Names names;
    for (const Value value : values) names.push_back(tensor(value));
    return names;
  }

  std::string constant(const LazyTensor& data) {
    const Int blob = job_->blobs->add(data.dtype() == DType::Int64 ? as_int48(data) : data);
    std::string& name = constants_[data.shape() + Ints{blob, static_cast<Int>(data.dtype())}];
    if (!name.empty()) return name;
    name = add_tensor(data.dtype(), data.shape(), fresh_name());
    Tensor& tensor = block_.tensors.back();
    tensor.data.blob = tensor.offset.blob = tensor.size.blob = blob;
    add_operator(Code::Const, {}, {name}, NoAttribute{});
    return name;
  }

  /// A value under the shape that an operator has for it.
  std::string viewed(Value value, const Ints& sizes) {
    if (is_constant(value)) return constant(Match<Constant>(value.node())->data.reshaped(sizes));
    std::string name = add_tensor(value.type().storage(), sizes, fresh_name());
    add_operator(Code::Reshape, {tensor(value), shape(sizes)}, {name}, NoAttribute{});
    return name;
  }

  /// A constant of shape [1], such as a zero point.
  std::string number(const Scalar& value, DType dtype) {
    const lowering::Tensor single = lowering::Tensor::of_scalar(value, dtype);
    std::string& name = numbers_[{static_cast<Int>(dtype), single.cells()[0]}];
    if (name.empty()) name = constant(single.reshaped({1}));
    return name;
  }

  std::string shape(const Ints& sizes) {
    std::string& name = shapes_[sizes];
    if (!name.empty()) return name;
    name = fresh_name();
    block_.shapes.push_back(
        {name, static_cast<std::uint32_t>(sizes.size()), {to_bytes(lowering::Tensor::of_integers(sizes))}});
    add_operator(Code::ConstShape, {}, {name}, NoAttribute{});
    return name;
  }

  /// Adds an operator that gives the results of `node`.
  template <class Attribute = NoAttribute>
  void add(const Node& node, Code code, Names inputs, Attribute attribute = {}) {
    add_operator(code, std::move(inputs), tensors(node.results()), std::move(attribute));
  }

  /// Adds an operator whose result is no value of the graph, and returns that result's name.
  template <class Attribute>
  std::string add_step(Code code, Names inputs, const Type& result, Attribute attribute) {
    std::string name = add_tensor(result.storage(), fixed(result.shape), fresh_name());
    add_operator(code, std::move(inputs), {name}, std::move(attribute));
    return name;
  }

  /// Lets the result of `node` be another name for its operand, unless it has one already, as an output has.
  void alias(const Node& node) {
    const std::string name = tensor(node.operand(0));
    if (!names_[node.result()].empty()) return add(node, Code::Identity, {name});
    names_[node.result()] = name;
  }

  /// Writes a branch or a body, and returns its name.
  std::string region(const Graph& graph) {
    constexpr Int deepest = 6;  // at level 8K
    require(depth_ < deepest, {"TOSA has no branches or loops nested more than ", deepest, " deep"});
    std::string name = "region_" + std::to_string(model_->regions.size());
    Writer(*job_, *model_, *file_names_, depth_ + 1).write(graph, name);
    return name;
  }

 private:
  /// Names are unique in the whole file. All but those of the program's ends differ by their numbers.
  struct FileNames {
    detail::Dictionary<std::string> of_ends;
    Int numbered = 0;
  };

  Writer(const Job<Writer>& job, Model& model, FileNames& names, Int depth)
      : job_(&job), model_(&model), file_names_(&names), depth_(depth) {}

  /// The low six bytes of each.
  static LazyTensor as_int48(const LazyTensor& data) {
    return {std::make_shared<MemoryStorage>(to_bytes(data.load())), DType::UInt8, {data.count(), 6}, {8, 1}};
  }

  std::string fresh_name() const { return unlike_the_ends("t" + std::to_string(file_names_->numbered++)); }

  std::string unlike_the_ends(std::string name) const {
    while (name.empty() || file_names_->of_ends.contains(name)) name += '_';
    return name;
  }

  std::string add_tensor(DType dtype, const Ints& shape, std::string name) {
    constexpr Int highest_rank = 6, most_bytes = 0x7fffffff;  // at level 8K
    require(product(shape) > 0, {"TOSA has no empty tensors, and one has the shape ", shape});
    require(shape.length() <= highest_rank, {"TOSA has no rank above 6, and an input or output has the shape ", shape});
    require(bytes_of(dtype, product(shape)) <= most_bytes,
            {"TOSA has no tensor of 2 GB or more, and one has the shape ", shape});
    block_.tensors.push_back({name, wire::int32s(shape), element_type(dtype)});
    return name;
  }

  template <class Attribute>
  void add_operator(Code code, Names inputs, Names outputs, Attribute attribute) {
    block_.operators.push_back(
        {code, {static_cast<int>(code), std::move(attribute)}, std::move(inputs), std::move(outputs)});
  }

  void declare(Value value, const std::string& name) {
    if (!names_[value].empty() || is_constant(value)) return;
    names_[value] =
        add_tensor(value.type().storage(), fixed(value.shape()), depth_ == 0 ? unlike_the_ends(name) : fresh_name());
    if (depth_ == 0) file_names_->of_ends.insert(names_[value]);
  }

  void write(const Graph& graph, const std::string& name) {
    const Int index = model_->regions.length();
    model_->regions.emplace_back();
    for (Int i = 0; i < graph.inputs().length(); ++i) declare(graph.inputs()[i], graph.input_name(i));
    for (const Output& output : graph.outputs()) declare(output.value, output.name);
    for (const Node* node : graph.order()) {
      if (!node->is_leaf()) job_->encode(*node, *this);
    }
    block_.name = name;
    block_.inputs = tensors(graph.inputs());
    block_.outputs = tensors(graph.output_values());
    model_->regions[index].name = name;
    model_->regions[index].blocks.push_back(std::move(block_));
  }

  const Job<Writer>* job_;
  Model* model_;
  FileNames* file_names_;
  Int depth_;
  Block block_;
  ValueMap<std::string> names_;
  detail::Dictionary<Ints, std::string> constants_, numbers_, shapes_;
};

}  // namespace lowering::detail::tosa

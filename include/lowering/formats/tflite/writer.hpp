// Builds the tables of a TFLite or Circle model: tensors, operators, subgraphs, signatures and variables.
#pragma once

#include <lowering/serialize/serialize.hpp>

#include "../../../ops/indexing.hpp"
#include "versions.hpp"

namespace lowering::detail::tflite {

/// The schema's name for a dtype.
inline TensorType tensor_type(DType dtype) {
  constexpr std::array by_dtype{TensorType::Bool,     TensorType::Int4,    TensorType::UInt8,  TensorType::Int8,
                                TensorType::Int16,    TensorType::Int32,   TensorType::Int64,  TensorType::Float16,
                                TensorType::BFloat16, TensorType::Float32, TensorType::Float64};
  return by_dtype[static_cast<std::size_t>(dtype)];
}

/// The inverse of tensor_type().
inline DType dtype_of(TensorType type) {
  DType dtype = DType::Bool;
  while (dtype != DType::Float64 && tensor_type(dtype) != type) dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  return dtype;
}

/// With `unknown` for each dynamic size.
inline Ints sizes_or(const Shape& shape, Int unknown) {
  Ints sizes;
  for (const Size& size : shape) sizes.push_back(size.is_fixed() ? size.fixed() : unknown);
  return sizes;
}

using Indices = List<int32_t>;

/// What an encoder writes to: one subgraph.
class Writer {
 public:
  /// For a job with one entry point, this fixes the order of the nodes and reports the tensor of each value.
  struct Arrangement {
    struct Placed {
      const Graph* graph;
      Value value;
      Int subgraph, tensor;
    };

    Dictionary<const void*, Nodes> orders;  ///< by graph, for the program and each branch or loop
    List<Placed> tensors = {};              ///< is filled with each value that is computed or given
  };

  /// The whole model.
  static Model build(const Job<Writer>& job, uint32_t version, Arrangement* arrangement = nullptr);

  /// What follows a model of `start` bytes: its labels, if it has any.
  static Bytes trailer_of(const ModelMetadata& given, Int start);

  /// The index of a value's tensor, or -1 for an optional one that is absent.
  int32_t tensor(const OptionalValue& value);

  Indices tensors(const Values& values);

  /// A constant that the format wants as an operand, where our op has an argument.
  int32_t constant(const lowering::Tensor& values, const SharedQuantization& quantization = {});

  int32_t constant(const LazyTensor& data);

  int32_t integers(const Ints& values);

  int32_t integer(Int value);

  /// A weight with a scale for each row, or with float16 scales for the blocks of each row.
  int32_t scaled_integers(Value integers, Value scales);

  /// Adds an operator that gives the results of `node`.
  Operator& add(const Node& node, Code code, Indices inputs, wire::Union options = {});

  template <class Options>
    requires requires { Options::tag; }
  Operator& add(const Node& node, Code code, Indices inputs, Options options) {
    return add(node, code, std::move(inputs), wire::Union(Options::tag, std::move(options)));
  }

  /// Adds an operator on the way to the results of a node, and returns the tensor of `type` that it gives.
  int32_t add_step(Code code, Indices inputs, const Type& type, wire::Union options = {});

  void add_step(Code code, Indices inputs, Indices outputs, wire::Union options = {});

  /// For what no Type says.
  Tensor& table_of(int32_t tensor) { return subgraph_.tensors[tensor]; }

  /// Adds a CUSTOM operator. Its inputs are the operands of `node`, with -1 for an optional one that is absent. Its
  /// options are a FlexBuffer map of the other fields, and of the length of each list of operands.
  void add_custom(const Node& node, std::string name);

  /// The same, with options in a format of the kernel's own.
  void add_custom(const Node& node, std::string name, Bytes options);

  /// Adds the node of a Composite op. Its attributes are a FlexBuffer map of the fields beside its operands and body.
  void add_composite(const Node& node, const std::string& name);

  /// The same, with other attributes, from fields_of() a struct.
  void add_composite(const Node& node, const std::string& name, const Fields& attributes);

  /// Writes a branch or a body, and returns its index.
  int32_t subgraph(const Graph& graph);

 private:
  /// Entry points share the variables that have the same name.
  struct Variables {
    detail::Dictionary<std::string, LazyTensor> initial;
    Int initializer = 0;  // its subgraph
  };

  struct WeightTensor {
    Value scales;
    int32_t index = 0;
  };

  Writer(const Job<Writer>& job, Model& model, Arrangement* arrangement)
      : job_(&job), model_(&model), arrangement_(arrangement) {}

  Nodes order_of(const Graph& graph) const;
  void report_tensors(const Graph& graph, Int index);

  static std::string name_of(Value value);
  int32_t add_tensor(const Type& type, const LazyTensor* data, std::string name);
  QuantizationParameters quantization_of(Value integers, Value scales);
  Operator& add_operator(OperatorCode code, Indices inputs, Indices outputs, wire::Union options = {});

  /// A cache is read just before its update, and assigned just after. All caches then take turns in one stretch of the
  /// arena, which stays in the processor's cache.
  void write_nodes(const Graph& graph, const Nodes& order, const List<State>& states, const Indices& handles);

  /// XNNPACK crashes on an operator that has one reading of a variable as two of its operands.
  void read_variables_for_each_operand();
  void finish(Int index, std::string name);
  void write_entry(const EntryPoint& entry, Variables& variables);
  int32_t handle(const std::string& name);
  void assign(int32_t variable, int32_t value);

  /// Declares a variable for each state, and returns their handles.
  Indices declare_variables(const Graph& graph, const List<State>& states, Variables& variables);
  void write_initializer(const Variables& variables);

  const Job<Writer>* job_;
  Model* model_;
  Arrangement* arrangement_;
  SubGraph subgraph_;
  ValueMap<std::optional<int32_t>> tensors_;
  ValueMap<WeightTensor> weights_;
};

}  // namespace lowering::detail::tflite

#ifdef LOWERING_COMPILED
extern template lowering::Written lowering::write_flatbuffer(const detail::tflite::Model&, const char*, const Blobs&,
                                                             Sink&, const WriteOptions&);
#else
#include "writer-inl.hpp"
#endif

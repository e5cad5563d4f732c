// What the user of TFLite Micro must set up for a model: its kernels, its variables and its arena.
//
// The sizes of the interpreter's records are those of a 64-bit build with the reference kernels. A board's pointers are
// half as long, so its records are smaller.
#pragma once

#include "kernel_names.hpp"
#include "planned_model.hpp"

namespace lowering::detail::tflite {

inline Int aligned(Int bytes) { return ceil_quotient(bytes, 16) * 16; }

inline Int count_of(const Tensor& tensor) { return product(Ints(tensor.shape.begin(), tensor.shape.end())); }

inline Int aligned_bytes(const Tensor& tensor) {
  return aligned(tensor.type == TensorType::Resource ? 4 : bytes_of(dtype_of(tensor.type), count_of(tensor)));
}

inline Int scales_of(const Tensor& tensor) { return tensor.quantization ? tensor.quantization->scale.length() : 0; }

inline bool is_among(Code code, std::initializer_list<Code> codes) {
  return std::find(codes.begin(), codes.end(), code) != codes.end();
}

/// What a kernel keeps of its options and works out from them, rounded up.
inline Int kernel_data_bytes(Code code) {
  using enum Code;
  if (is_among(code, {TransposeConv, StridedSlice})) return 144;
  if (is_among(code, {Conv2d, DepthwiseConv2d, FullyConnected, Concatenation})) return 112;
  if (is_among(code, {Add, Sub, Softmax, AveragePool2d, MaxPool2d, Mean, Sum, ReduceMax, ReduceMin})) return 88;
  if (is_among(code, {Mul, Div, BatchMatMul, Pad, PadV2, LeakyRelu, Relu, HardSwish})) return 64;
  if (is_among(code, {Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual})) return 64;
  if (is_among(code, {Reshape, Quantize, Dequantize, Gather, Rsqrt, Relu6, VarHandle})) return 48;
  return is_among(code, {Slice, Transpose, Maximum, Minimum, ReverseV2, BroadcastTo}) ? 8 : 32;
}

/// The arena of a model from planned_model(). Its front holds the tensors, and its back the records. While the
/// interpreter starts, it uses the front for lists of its own.
class MicroArena {
 public:
  explicit MicroArena(const Model& model) : model_(&model) {
    for (const SubGraph& subgraph : model.subgraphs) {
      records_ += per_subgraph;
      for (Int i = 0; i < subgraph.tensors.length(); ++i) add_tensor(subgraph.tensors[i], offset_of(i));
      for (const Operator& op : subgraph.operators) add_operator(op, subgraph);
      first_tensor_ += subgraph.tensors.length();
    }
    const SubGraph& program = model.subgraphs[0];
    for (const int32_t end : program.inputs + program.outputs)
      records_ += scales_of(program.tensors[end]) > 0 ? per_quantized_end : per_end;
  }

  Int tensor_bytes() const { return load<int32_t>(metadata(planned_size).data(), 0) + unplanned_ + beyond_plan_; }
  Int variables() const { return variables_; }
  Int bytes() const { return aligned(records_ + std::max({tensor_bytes(), planning_, preparing_})); }

 private:
  static constexpr Int of_interpreter = 512, per_subgraph = 48, per_operator = 64, per_tensor = 24;
  static constexpr Int per_end = 72, per_quantized_end = 112, per_variable = 48, int16_softmax_tables = 2080;
  static constexpr Int to_start = 128, to_list_a_tensor = 32, to_plan_a_buffer = 40, to_open_a_tensor = 96;

  const Bytes& metadata(std::string_view name) const {
    const List<Metadata>& all = model_->metadata.field.value();
    const auto* found = std::find_if(all.begin(), all.end(), [&](const Metadata& each) { return each.name == name; });
    return model_->buffers[found->buffer].data.held.value().bytes;
  }

  Int offset_of(Int tensor) const {
    return load<int32_t>(metadata(offline_plan).data(), plan_header + first_tensor_ + tensor);
  }

  void add_tensor(const Tensor& tensor, Int offset) {
    records_ += per_tensor;
    planning_ += to_list_a_tensor + (tensor.buffer == 0 ? to_plan_a_buffer : 0);
    if (offset < 0 && tensor.buffer == 0) unplanned_ += aligned_bytes(tensor);
  }

  void add_operator(const Operator& op, const SubGraph& subgraph) {
    using enum Code;
    const Code code = model_->operator_codes[op.opcode_index].builtin_code;
    records_ += per_operator + kernel_data_bytes(code);
    Int preparing = to_start;
    for (const int32_t index : op.inputs + op.outputs)
      preparing += index < 0 ? 0 : to_open_a_tensor + 4 * scales_of(subgraph.tensors[index]);
    preparing_ = std::max(preparing_, preparing);

    if (code == AssignVariable && &subgraph != model_->subgraphs.data()) {  // it gives a variable its first value
      records_ += per_variable + aligned_bytes(subgraph.tensors[op.inputs[1]]);
      ++variables_;
    }
    if (op.outputs.empty()) return;
    const Tensor& result = subgraph.tensors[op.outputs[0]];
    const bool scales_by_channel = code == FullyConnected && scales_of(subgraph.tensors[op.inputs[1]]) > 1;
    if (scales_by_channel || is_among(code, {Conv2d, DepthwiseConv2d, TransposeConv}))
      records_ += 2 * aligned(4 * Int{result.shape.back()});  // a multiplier and a shift for each
    if (code == Softmax && result.type == TensorType::Int16) records_ += int16_softmax_tables;
    if (is_among(code, {TransposeConv, Mean, Sum, ReduceMax, ReduceMin})) add_scratch(op, code, subgraph);
  }

  /// The interpreter puts scratch where there is room, which the plan has left. These kernels ask for up to three
  /// pieces.
  void add_scratch(const Operator& op, Code code, const SubGraph& subgraph) {
    constexpr Int pieces = 3, per_piece = 16, for_axes = 32, pointer_bytes = 8;
    records_ += pieces * pointer_bytes;
    planning_ += pieces * (to_list_a_tensor + to_plan_a_buffer + per_piece);
    const Tensor& result = subgraph.tensors[op.outputs[0]];
    const Int sum_bytes = code == Code::TransposeConv && result.type == TensorType::Int16 ? 8 : 4;
    const Int sums = scales_of(result) > 0 ? aligned(sum_bytes * count_of(result)) : 0;
    const bool has_room = &subgraph == model_->subgraphs.data();  // it keeps a subgraph's tensors for longer
    beyond_plan_ = std::max(beyond_plan_, for_axes + (has_room ? 0 : sums));
  }

  const Model* model_;
  Int first_tensor_ = 0;  // of the subgraph at hand
  Int unplanned_ = 0, beyond_plan_ = 0, variables_ = 0;
  Int records_ = of_interpreter, planning_ = to_start, preparing_ = 0;
};

inline Requirements micro_requirements(const Model& model) {
  const MicroArena arena(model);
  Requirements needed{
      .arena_bytes = arena.bytes(), .tensor_bytes = arena.tensor_bytes(), .variables = arena.variables()};
  for (const OperatorCode& code : model.operator_codes) {
    const std::string name =
        code.builtin_code == Code::Custom ? code.custom_code.value_or("") : kernel_name(code.builtin_code);
    if (!needed.kernels.contains(name)) needed.kernels.push_back(name);
  }
  std::sort(needed.kernels.begin(), needed.kernels.end());
  return needed;
}

}  // namespace lowering::detail::tflite

// A CompiledModel makes its output buffers before the call. LiteRT stops sizing tensors at the first operator whose
// result it can size only during the call, so such a buffer may be too small, and the call then writes past its end.
#pragma once

#include <lowering/formats/tflite/schema.hpp>

namespace lowering::detail::tflite {

/// The places of the inputs that decide the shape of an operator's result.
inline Ints sizing_inputs(Code code) {
  switch (code) {
    case Code::Where:
    case Code::RandomNormal:
    case Code::RandomUniform: return {0};
    case Code::Reshape:
    case Code::BroadcastTo:
    case Code::TopKV2:
    case Code::ResizeBilinear: return {1};
    case Code::ScatterNd:
    case Code::NonMaxSuppression: return {2};
    case Code::StridedSlice: return {1, 2};
    case Code::Range: return {0, 1, 2};
    default: return {};
  }
}

/// LiteRT computes these while it sizes the tensors, if it has their inputs by then.
inline constexpr std::array computed_early{Code::StridedSlice, Code::Concatenation, Code::Gather,
                                           Code::Reshape,      Code::Range,         Code::Mul};

inline bool sizes_a_tensor_late(const SubGraph& subgraph, const List<OperatorCode>& codes) {
  List<char> is_early;
  for (const Tensor& tensor : subgraph.tensors) is_early.push_back(static_cast<char>(tensor.buffer != 0));
  const auto has_early = [&](int32_t tensor) { return tensor < 0 || is_early[tensor] != 0; };

  for (const Operator& op : subgraph.operators) {
    const Code code = codes[op.opcode_index].builtin_code;
    for (const Int place : sizing_inputs(code)) {
      if (!has_early(op.inputs[place])) return true;
    }
    if (code == Code::TopKV2 && subgraph.tensors[op.inputs[0]].shape_signature) return true;
    if (code == Code::ReadVariable && subgraph.tensors[op.outputs[0]].shape.empty()) return true;
    const bool can_be_early = std::find(computed_early.begin(), computed_early.end(), code) != computed_early.end();
    if (code == Code::Shape || (can_be_early && std::all_of(op.inputs.begin(), op.inputs.end(), has_early)))
      is_early[op.outputs[0]] = 1;
  }
  return false;
}

/// TOPK_V2 waits for the call if its input says that it has a dynamic size. Only the ends of a graph must say so.
inline void size_top_k_early(SubGraph& subgraph, const List<OperatorCode>& codes) {
  for (const Operator& op : subgraph.operators) {
    if (codes[op.opcode_index].builtin_code != Code::TopKV2) continue;
    const int32_t input = op.inputs[0];
    if (!subgraph.inputs.contains(input) && !subgraph.outputs.contains(input))
      subgraph.tensors[input].shape_signature.reset();
  }
}

inline bool has_dynamic_output(const Model& model) {
  for (const SignatureDef& signature : model.signature_defs) {
    for (const TensorMap& output : signature.outputs) {
      if (model.subgraphs[signature.subgraph_index].tensors[output.tensor_index].shape_signature) return true;
    }
  }
  return false;
}

inline constexpr const char* interpreter_mark = "outputs are sized during the call: use the Interpreter";

/// If an output may be sized too late, this adds a variable tensor, since a CompiledModel refuses to load those. A
/// delegate changes the order of the operators, so it does not matter where the late one stands.
inline Model safe_for_compiled_models(Model model) {
  for (SubGraph& subgraph : model.subgraphs) size_top_k_early(subgraph, model.operator_codes);
  const auto is_late = [&](const SubGraph& each) { return sizes_a_tensor_late(each, model.operator_codes); };
  if (has_dynamic_output(model) && std::any_of(model.subgraphs.begin(), model.subgraphs.end(), is_late)) {
    model.subgraphs[0].tensors.push_back(
        {.shape = {1}, .type = TensorType::Float32, .name = interpreter_mark, .is_variable = true, .has_rank = true});
  }
  return model;
}

inline bool needs_the_interpreter(const Model& model) {
  const List<Tensor>& tensors = model.subgraphs[0].tensors;
  return !tensors.empty() && tensors.back().is_variable;
}

}  // namespace lowering::detail::tflite

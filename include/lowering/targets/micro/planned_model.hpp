// What TFLite Micro reads beside the graph, and what its user must set up for a model.
#pragma once

#include <lowering/formats/tflite/writer.hpp>
#include <lowering/plan/memory_plan.hpp>

namespace lowering::detail::tflite {

inline constexpr const char* offline_plan = "OfflineMemoryAllocation";
inline constexpr Int plan_header = 3;  // its version, a subgraph's index that is not read, and the number of tensors

/// These kernels ask for a wide sum for each element of their result, which the interpreter puts where there is room.
inline Int accumulator_bytes(const Node& node) {
  const Type& result = node.result().type();
  if (!result.quantization || !is_any<NhwcTransposeConv2d, Sum, MeanDim>(node)) return 0;
  const bool is_wider = node.is<NhwcTransposeConv2d>() && result.storage() == DType::Int16;
  return bytes_of(is_wider ? DType::Int64 : DType::Int32, element_count(result.shape).fixed());
}

/// As in MicroMutableOpResolver's AddConv2D().
inline std::string kernel_name(Code code) {
  using enum Code;
  constexpr auto names = std::to_array<std::pair<Code, const char*>>({{Abs, "Abs"},
                                                                      {Add, "Add"},
                                                                      {ArgMax, "ArgMax"},
                                                                      {AssignVariable, "AssignVariable"},
                                                                      {AveragePool2d, "AveragePool2D"},
                                                                      {BatchMatMul, "BatchMatMul"},
                                                                      {BroadcastTo, "BroadcastTo"},
                                                                      {CallOnce, "CallOnce"},
                                                                      {Cast, "Cast"},
                                                                      {Ceil, "Ceil"},
                                                                      {Concatenation, "Concatenation"},
                                                                      {Conv2d, "Conv2D"},
                                                                      {Cos, "Cos"},
                                                                      {CumSum, "CumSum"},
                                                                      {DepthwiseConv2d, "DepthwiseConv2D"},
                                                                      {Dequantize, "Dequantize"},
                                                                      {Div, "Div"},
                                                                      {DynamicUpdateSlice, "DynamicUpdateSlice"},
                                                                      {Equal, "Equal"},
                                                                      {Exp, "Exp"},
                                                                      {Floor, "Floor"},
                                                                      {FloorDiv, "FloorDiv"},
                                                                      {FullyConnected, "FullyConnected"},
                                                                      {Gather, "Gather"},
                                                                      {Greater, "Greater"},
                                                                      {GreaterEqual, "GreaterEqual"},
                                                                      {HardSwish, "HardSwish"},
                                                                      {If, "If"},
                                                                      {LeakyRelu, "LeakyRelu"},
                                                                      {Less, "Less"},
                                                                      {LessEqual, "LessEqual"},
                                                                      {Log, "Log"},
                                                                      {LogicalAnd, "LogicalAnd"},
                                                                      {LogicalNot, "LogicalNot"},
                                                                      {LogicalOr, "LogicalOr"},
                                                                      {Logistic, "Logistic"},
                                                                      {MaxPool2d, "MaxPool2D"},
                                                                      {Maximum, "Maximum"},
                                                                      {Mean, "Mean"},
                                                                      {Minimum, "Minimum"},
                                                                      {Mul, "Mul"},
                                                                      {Neg, "Neg"},
                                                                      {NotEqual, "NotEqual"},
                                                                      {Pad, "Pad"},
                                                                      {PadV2, "PadV2"},
                                                                      {Quantize, "Quantize"},
                                                                      {ReadVariable, "ReadVariable"},
                                                                      {ReduceMax, "ReduceMax"},
                                                                      {ReduceMin, "ReduceMin"},
                                                                      {Relu, "Relu"},
                                                                      {Relu6, "Relu6"},
                                                                      {Reshape, "Reshape"},
                                                                      {ResizeBilinear, "ResizeBilinear"},
                                                                      {ResizeNearestNeighbor, "ResizeNearestNeighbor"},
                                                                      {ReverseV2, "ReverseV2"},
                                                                      {Round, "Round"},
                                                                      {Rsqrt, "Rsqrt"},
                                                                      {SelectV2, "SelectV2"},
                                                                      {Sin, "Sin"},
                                                                      {Slice, "Slice"},
                                                                      {Softmax, "Softmax"},
                                                                      {Sqrt, "Sqrt"},
                                                                      {StridedSlice, "StridedSlice"},
                                                                      {Sub, "Sub"},
                                                                      {Sum, "Sum"},
                                                                      {Tanh, "Tanh"},
                                                                      {Transpose, "Transpose"},
                                                                      {TransposeConv, "TransposeConv"},
                                                                      {VarHandle, "VarHandle"},
                                                                      {While, "While"}});
  const auto* found = std::find_if(names.begin(), names.end(), [&](const auto& each) { return each.first == code; });
  return found != names.end() ? found->second : "Builtin" + std::to_string(static_cast<int>(code));
}

/// A model whose metadata has the place of each tensor in the arena. The interpreter places those of branches and
/// loops.
template <class Deferred = void>
Model planned_model(const Job<Writer>& job) {
  require(job.entries.length() == 1, {"TFLite Micro runs one entry point; convert each program on its own"});
  const Graph& graph = *job.entries[0].graph;
  const MemoryOptions kernels{.is_view = [](const Node& node) { return node.is<Reshape>(); },
                              .works_in_place = [](const Node& node) { return node.op().layout == Layout::Pointwise; },
                              .scratch_bytes = &accumulator_bytes};
  MemoryOptions apart = kernels;  // short lives sometimes pack better than shared places
  apart.is_view = apart.works_in_place = [](const Node& /*node*/) { return false; };
  const MemoryPlan sharing = plan_memory<Deferred>(graph, kernels), separate = plan_memory<Deferred>(graph, apart);
  const MemoryPlan& plan = separate.bytes < sharing.bytes ? separate : sharing;
  Writer::Arrangement arrangement{plan.order};
  Model model = Writer::build(job, 3, &arrangement);
  Int tensors = 0;
  for (const SubGraph& subgraph : model.subgraphs) tensors += subgraph.tensors.length();
  Ints offsets = Ints::filled(tensors, -1);
  for (const auto& [value, tensor] : arrangement.tensors) offsets[tensor] = plan.offset_of(value).value_or(-1);
  require(plan.bytes <= std::numeric_limits<int32_t>::max(),
          {"the tensors need ", plan.bytes, " bytes, which is past 2 GB"});
  model.add_metadata(offline_plan,
                     to_bytes(lowering::Tensor::of_integers(Ints{1, 0, tensors} + offsets, DType::Int32)));
  return model;
}

/// Of a model from planned_model().
inline Requirements micro_requirements(const Model& model) {
  Requirements needed{.arena_bytes = 0};
  for (const OperatorCode& code : model.operator_codes) {
    const std::string name =
        code.builtin_code == Code::Custom ? code.custom_code.value_or("") : kernel_name(code.builtin_code);
    if (!needed.kernels.contains(name)) needed.kernels.push_back(name);
  }
  std::sort(needed.kernels.begin(), needed.kernels.end());
  const Bytes& plan = model.buffers.back().data.held.value().bytes;
  const List<Tensor>& tensors = model.subgraphs[0].tensors;
  for (Int i = 0; i < tensors.length(); ++i) {
    const Int offset = detail::load<int32_t>(plan.data(), plan_header + i);
    if (offset < 0) continue;
    const Int bytes =
        bytes_of(dtype_of(tensors[i].type), product(Ints(tensors[i].shape.begin(), tensors[i].shape.end())));
    needed.arena_bytes = std::max(needed.arena_bytes.value_or(0), detail::ceil_quotient(offset + bytes, 16) * 16);
  }
  return needed;
}

}  // namespace lowering::detail::tflite

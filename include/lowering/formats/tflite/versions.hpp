// The lowest version of an operator that covers the features it uses. Delegates decide by it what they take.
// Where runtimes of that version compute it wrongly, it is the first version that only later ones load.
#pragma once

#include <algorithm>

#include "../../../ops/all.hpp"
#include "schema.hpp"

namespace lowering::detail::tflite {

/// The version that brought each input type, where that is not the first.
struct TypeVersions {
  Code code;
  int32_t int8 = 1, int16 = 1, int32 = 1, int64 = 1, boolean = 1;
};

inline constexpr auto type_versions = std::to_array<TypeVersions>({
    {Code::Abs, 2, 3, 5},
    {Code::Add, 2, 3, 1, 4},
    {Code::ArgMax, 2, 1, 1, 1, 3},
    {Code::AveragePool2d, 2, 3},
    {Code::BatchMatMul, 2, 3},
    {Code::BroadcastTo, 3, 3},
    {Code::Concatenation, 2, 3},
    {Code::Conv2d, 3, 4},
    {Code::DepthwiseConv2d, 3, 5},
    {Code::Dequantize, 2, 3},
    {Code::Equal, 2, 5},
    {Code::Exp, 2, 2},
    {Code::FullyConnected, 4, 7},
    {Code::Gather, 2, 4, 1, 1, 3},
    {Code::Gelu, 2},
    {Code::Greater, 2},
    {Code::GreaterEqual, 2, 3},
    {Code::LeakyRelu, 1, 2},
    {Code::Less, 2, 3},
    {Code::LessEqual, 2},
    {Code::Log, 2, 2},
    {Code::Logistic, 2, 3},
    {Code::MaxPool2d, 2, 3},
    {Code::Maximum, 2, 4},
    {Code::Mean, 2, 3},
    {Code::Minimum, 2, 4},
    {Code::Mul, 2, 4, 1, 5},
    {Code::NotEqual, 2, 4},
    {Code::Pad, 2, 3, 1, 1, 5},
    {Code::PadV2, 2, 3, 1, 1, 5},
    {Code::ReduceMax, 2, 3},
    {Code::ReduceMin, 2, 3},
    {Code::Relu, 2, 3},
    {Code::Relu6, 2, 3},
    {Code::ResizeBilinear, 2, 4},
    {Code::ResizeNearestNeighbor, 2, 4},
    {Code::ReverseV2, 3, 1, 1, 1, 2},
    {Code::Rsqrt, 2, 3},
    {Code::Slice, 2, 4},
    {Code::Softmax, 2, 3},
    {Code::StridedSlice, 2, 1, 1, 1, 3},
    {Code::Sub, 2, 5, 1, 4},
    {Code::Sum, 2, 2},
    {Code::Tanh, 2, 3},
    {Code::Tile, 3},
    {Code::TopKV2, 2, 3},
    {Code::Transpose, 2, 5, 1, 1, 3},
    {Code::TransposeConv, 2},
});

inline int32_t version_for_type(Code code, DType dtype) {
  const auto* found = std::find_if(type_versions.begin(), type_versions.end(),
                                   [&](const TypeVersions& each) { return each.code == code; });
  if (found == type_versions.end()) return 1;
  switch (dtype) {
    case DType::Int8: return found->int8;
    case DType::Int16: return found->int16;
    case DType::Int32: return found->int32;
    case DType::Int64: return found->int64;
    case DType::Bool: return found->boolean;
    default: return 1;
  }
}

using detail::scale_of;

/// For either side of a cast.
inline int32_t cast_version(DType dtype) {
  if (dtype == DType::BFloat16) return 7;
  if (dtype == DType::Int4) return 6;
  if (dtype == DType::Float16 || dtype == DType::Float64) return 5;
  return dtype == DType::Int8 ? 3 : 1;
}

inline int32_t version_for_features(Code code, const Node& node) {
  const Type& input = node.operand(0).type();
  switch (code) {
    case Code::BroadcastTo: return 2;
    case Code::Cast: return std::max(cast_version(input.storage()), cast_version(node.result().type().storage()));
    case Code::DynamicUpdateSlice: return node.operand(2).dtype() == DType::Int64 ? 2 : 1;

    case Code::Conv2d:
      if (node.is<DynamicConv2d>()) return 5;
      return NhwcConv2d::groups(*Match<NhwcConv2d>(node)) > 1 ? 6 : 1;
    case Code::EmbeddingLookup: return node.operand(0).dtype() == DType::Int4 ? 5 : 4;
    case Code::DepthwiseConv2d: return Match<NhwcDepthwiseConv2d>(node)->dilation != Ints{1, 1} ? 2 : 1;
    case Code::FullyConnected:
      if (node.is<DynamicLinear>()) return node.operand(1).dtype() == DType::Int4 ? 14 : 12;
      return input.rank() != 2 ? 5 : 1;
    case Code::ResizeBilinear:
      if (node.is<DynamicResizeBilinear>()) return Match<DynamicResizeBilinear>(node)->align_corners ? 1 : 3;
      return Match<NhwcResizeBilinear>(node)->align_corners ? 1 : 3;
    case Code::Transpose: return input.rank() > 4 ? 4 : 1;
    case Code::TransposeConv: return 3;  // it has a bias
    case Code::Quantize: return node.result().type().storage() == DType::Int16 ? 2 : 1;
    case Code::Mul:
      return input.quantization && scale_of(node.operand(0)) * scale_of(node.operand(1)) >= scale_of(node.result()) ? 3
                                                                                                                    : 1;
    case Code::Dequantize:
      if (input.storage() == DType::Int4) return 6;
      if (input.storage() == DType::Float16) return 3;
      return input.quantization && !input.quantization->per_tensor() ? 5 : 1;
    default: return 1;
  }
}

inline int32_t version_of(Code code, const Node& node) {
  if (node.operand_count() == 0) return 1;
  return std::max(version_for_type(code, node.operand(0).type().storage()), version_for_features(code, node));
}

}  // namespace lowering::detail::tflite

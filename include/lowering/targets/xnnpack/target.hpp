// XNNPACK as a delegate of ExecuTorch.
#pragma once

#include <lowering/formats/xnnpack/encoders.hpp>

namespace lowering {

/// The delegate, as a device for partition().
struct Xnnpack : detail::xnnpack::Encoders<> {
  static constexpr const char* name = "XNNPACK";

  using int8_kernels = Set<Add, ClampedAdd, Sub, Mul, Maximum, Minimum, Neg, Abs, Exp, Log, Sqrt, Rsqrt, Sin, Cos, Tanh,
                           Sigmoid, HardSwish, Gelu, LeakyRelu, Clamp, Reshape, Permute, Slice, Cat, Pad, MeanDim,
                           Linear, NhwcConvolutions, NhwcTransposeConv2d, NhwcMaxPool2d, NhwcResizeBilinear>;

  using accepts = Set<int8_kernels, Div, Floor, Ceil, Elu, Expand, Softmax, MatMul, NhwcAvgPool2d, Requantize,
                      DynamicLinear, DynamicConv2d>;

  static std::string why_not(const Node& node) { return detail::xnnpack::lack_of(node); }
};

}  // namespace lowering

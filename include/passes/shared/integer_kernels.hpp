// Which ops a target can run on quantized tensors.
#pragma once

#include <lowering/ir/set.hpp>

#include "../../ops/all.hpp"

namespace lowering {

/// Ops whose result is on the same scale as their operands, since they only pick elements.
using ScaleKeepingOps = Set<Reshape, Permute, Slice, Cat, Pad, Expand, Flip, Gather, GatherRows, NhwcMaxPool2d, Amax,
                            Amin, Maximum, Minimum, Where, Clamp, NhwcResizeNearest, UpdateSlice>;

/// The functions of one element that a lookup table can stand for.
using TableOps = Set<Neg, Abs, Exp, Log, Sqrt, Rsqrt, Reciprocal, Sin, Cos, Tanh, Sigmoid, Erf, Floor, Ceil, Round,
                     HardSwish, Gelu, LeakyRelu>;

/// The ops that a target runs on quantized tensors, and the conventions of those kernels.
struct IntegerKernels {
  detail::Items int8 = {}, int16 = {};
  bool fixes_output_scales = false;  ///< of sigmoid, tanh and softmax
  /// Why the kernel cannot take the scales of a quantized node, which then stays in float. Empty if it can.
  std::string (*objection)(const Node&) = nullptr;
  bool scales_by_channel = true;    ///< of weights
  detail::Items except = {};        ///< ops that are listed, but that the target takes apart
  bool takes_lowest_weight = true;  ///< -128; otherwise weights are brought into [-127, 127]
  bool has_wide_biases = true;      ///< whether the bias of an int16 layer may pass int32

  /// Whether there is a kernel for the node in `storage`, which is Int8 or Int16.
  bool has(DType storage, const Node& node) const {
    return detail::matches_any(storage == DType::Int8 ? int8 : int16, node) && !detail::matches_any(except, node);
  }
};

/// What AssignQuantizedTypes may and must do.
struct IntegerOptions {
  IntegerKernels kernels = {};
  bool quantizes_weights = false;  ///< whether a layer with a float weight may run on integers
  bool require_integer = false;    ///< whether an op left in float is an error
  bool integer_ends = false;       ///< whether the program's inputs and outputs are quantized too
};

/// From two sets of ops. The convention that fixes output scales also keeps weights within [-127, 127].
template <class Int8Ops, class Int16Ops>
IntegerKernels integer_kernels(bool fixes_output_scales, std::string (*objection)(const Node&) = nullptr) {
  IntegerKernels kernels{detail::items_of<Int8Ops>, detail::items_of<Int16Ops>, fixes_output_scales, objection};
  kernels.takes_lowest_weight = !fixes_output_scales;
  return kernels;
}

namespace detail {

/// The quantization that spans all that sigmoid, tanh or softmax can give; null for other ops.
inline SharedQuantization natural_quantization(const Node& node, DType storage) {
  if (!is_any<Sigmoid, Tanh, Softmax>(node)) return nullptr;
  if (storage == DType::Int16) return share({storage, {1.0 / 32768}, {0}});
  return node.is<Tanh>() ? share({storage, {1.0 / 128}, {0}}) : share({storage, {1.0 / 256}, {-128}});
}

}  // namespace detail

}  // namespace lowering

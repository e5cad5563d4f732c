// The ExecuTorch target: portable kernels, and XNNPACK for the regions that it takes.
#pragma once

#include "../plan/delegate.hpp"
#include "executorch/encoders.hpp"
#include "stock.hpp"
#include "xnnpack/encoders.hpp"

namespace lowering {

/// The delegate, as a device for partition().
struct Xnnpack : xnnpack::Encoders<> {
  static constexpr const char* name = "XNNPACK";

  using int8_kernels = Set<Add, ClampedAdd, Sub, Mul, Maximum, Minimum, Neg, Abs, Exp, Log, Sqrt, Rsqrt, Sin, Cos, Tanh,
                           Sigmoid, HardSwish, Gelu, LeakyRelu, Clamp, Reshape, Permute, Slice, Cat, Pad, MeanDim,
                           Linear, NhwcConvolutions, NhwcTransposeConv2d, NhwcMaxPool2d, NhwcResizeBilinear>;

  using accepts = Set<int8_kernels, Div, Floor, Ceil, Expand, Softmax, MatMul, NhwcAvgPool2d, Requantize, DynamicLinear,
                      DynamicConv2d>;

  static std::string why_not(const Node& node) { return xnnpack::detail::lack_of(node); }
};

struct ExecuTorch : executorch::Encoders<> {
  using accepts =
      Set<Xnnpack::accepts, Comparisons, FloorDiv, TruncDiv, Pow, LogicalAnd, LogicalOr, LogicalNot, Where, Erf, Round,
          Cast, BitCast, Identity, Flip, Gather, Scatter, UpdateSlice, DynamicOps, DataSizeOps, Nonzero, Reductions,
          ArgMax, CumSum, TopK, ControlFlowOps, WidenWeights, LookUpRows, Region, FailIf, ChannelsLastInput>;

  using rejects = Set<RankAbove<6>, HighRankPermute<5>, NarrowArithmetic, InnerSoftmax, ReducingScatter,
                      ReshapeWithSeveralUnknowns, ExpandToUnknown, SliceAtUnknown>;

  /// The portable kernel that truncates a quotient of int64 does so in float64. The others are for XNNPACK.
  using avoids = Set<InexactRoot, RsqrtOfPossibleZero, Int64WithoutKernel, SliceOfSpacedRows, DepthwiseBeyondXnnpack>;

  using needs_elements = Set<MatMul, Softmax, Amax, Amin, Cat>;

  static constexpr KernelIndexChecks index_checks{.of_gathers = true, .of_scatters = true};

  /// Portable kernels have float64. They move quantized tensors, but compute on none.
  static DTypePolicy dtypes() {
    using Moves = Set<Reshape, Permute, Slice, Cat, Pad, Expand, Flip, Gather>;
    return {{{DType::Float16, DType::Float32}, {DType::BFloat16, DType::Float32}},
            {},
            integer_kernels<Set<Xnnpack::int8_kernels, Moves>, Set<>>(true, &objection_to_scales)};
  }

  using Encoders::encode;

  /// It is a template so that only a program that writes this format compiles XNNPACK's encoders.
  template <class Deferred = void>
  static void encode(Match<Region> region, Writer& w) {
    using Device = detail::Dependent<Xnnpack, Deferred>;
    const auto [payload, constants] =
        Device::Writer::build(inner_job<Device>(*region->body, w.job()), w.code().segments());
    add_delegate(region, "XnnpackBackend", payload, w, constants);
  }

 private:
  static std::string objection_to_scales(const Node& node) {
    if (std::string general = detail::objection_to_scales(node); !general.empty()) return general;
    return node.op().moves_data ? "" : xnnpack::detail::lack_of_scales(node);
  }
};

/// The stock passes for `Runtime`, and then those that hand `Device` its regions.
template <class Runtime, class Device>
auto delegating_passes(const LoweringOptions& options = {}) {
  const ComputeInFloat in_float = options.delegates ? ComputeInFloat::unless_taken_by<Device>(options.require_integer)
                                                    : ComputeInFloat(options.require_integer);
  return sequence(RequireBoundedSizes{}, stock_passes<Runtime>(options), in_float, TakeInputsAsExported{},
                  when(options.delegates, Delegate<Device>{}));
}

/// delegating_passes(), checked.
template <class Runtime, class Device>
Lowering delegating_lowering(const LoweringOptions& options = {}) {
  return lower<ImportedOps, Runtime>(delegating_passes<Runtime, Device>(options));
}

}  // namespace lowering

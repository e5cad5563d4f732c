// The ExecuTorch target: portable kernels, and XNNPACK for the regions that it takes.
#pragma once

#include <lowering/formats/executorch/encoders.hpp>
#include <lowering/targets/litert/roots_of_zero.hpp>
#include <lowering/targets/xnnpack/quirks.hpp>
#include <lowering/targets/xnnpack/target.hpp>

#include "quirks.hpp"

namespace lowering {

/// The target `executorch`.
struct ExecuTorch : detail::executorch::Encoders<> {
  using accepts = Set<Xnnpack::accepts, Comparisons, FloorDiv, TruncDiv, Pow, LogicalAnd, LogicalOr, LogicalNot, Where,
                      Erf, Round, Cast, BitCast, BitwiseXor, Identity, Flip, Gather, Scatter, UpdateSlice, DynamicOps,
                      DataSizeOps, Nonzero, Reductions, ArgMax, CumSum, TopK, ControlFlowOps, WidenWeights, LookUpRows,
                      Region, FailIf, ChannelsLastInput, SegmentSum, Draw>;

  using rejects = Set<RankAbove<6>, HighRankPermute<5>, NarrowArithmetic, InnerSoftmax, ReducingScatter,
                      ReshapeWithSeveralUnknowns, ExpandToUnknown, SliceAtUnknown>;

  /// The portable kernel that truncates a quotient of int64 does so in float64. XNNPACK estimates roots.
  using avoids = Set<InexactRoot, Int64WithoutKernel>;
  using quirks = Set<DivideByRoot, xnnpack::Quirks, executorch::Quirks<Xnnpack>>;
  using skips = Set<struct RankNanFirst>;  // its kernel does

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
    return node.op().moves_data ? "" : detail::xnnpack::lack_of_scales(node);
  }
};

}  // namespace lowering

// The Ethos-U targets: integer TOSA or TFLite for Vela, with integer inputs and outputs, within each NPU's limits.
#pragma once

#include <lowering/targets/litert/target.hpp>
#include <lowering/targets/tosa/target.hpp>

#include "flips.hpp"
#include "known_gathers.hpp"
#include "limits.hpp"
#include "long_linear.hpp"
#include "means.hpp"
#include "resizes.hpp"
#include "shallow_convolutions.hpp"
#include "softmax.hpp"
#include "transposed_convolutions.hpp"

namespace lowering {

namespace ethos_u {

/// The quirks of both NPUs, in either format.
using Quirks = Set<SplitLongLinear, FoldStrideIntoChannels>;

/// The further quirks of the U55, in either format.
using QuirksOfU55 = Set<DecomposeTransposeConvolutionWith<UnusualTransposeStride>, Quirks, GatherBySlices>;

}  // namespace ethos_u

/// TOSA for the U85.
struct EthosU85 : Tosa {
  using accepts = Set<Tosa::accepts, NhwcResizeNearest, NhwcResizeBilinear>;
  using rejects = Set<Tosa::rejects, HighRank>;
  using quirks = Set<Tosa::quirks, ethos_u::Quirks, DecomposeResizeBeyond<8>>;
  using integer_ops = Set<Tosa::integer_ops, NhwcResizeBilinear>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = Tosa::dtypes();
    policy.kernels = integer_kernels<Set<integer_ops, Cast, ArgMax>, integer_ops>(false, &detail::objection_to_scales);
    policy.integers_only = true;
    return policy;
  }

  static detail::tosa::Model build(const Job<Writer>& job) {
    detail::tosa::Model model = Tosa::build(job);
    Int bytes = 0;
    for (const LazyTensor& blob : job.blobs->all()) bytes += blob.byte_size() + 32;
    constexpr Int room_for_tables = 64 << 20;
    require(bytes < std::min(job.options->largest_flatbuffer, 0x7fffffff - room_for_tables),
            {"the model is past 2 GB, which Vela cannot read from a TOSA file"});
    return model;
  }
};

/// TOSA for the U55, which lacks more.
struct EthosU55 : EthosU85 {
  using rejects = Set<EthosU85::rejects, StrideAbove<3>, BeyondEthosU55>;
  using refuses = Set<BeyondEthosU55>;
  using avoids = Set<Tosa::avoids, InnerArgMax>;
  using quirks = Set<Tosa::quirks, ethos_u::QuirksOfU55, DecomposeResizeBeyond<0>, FlipAsAnImage,
                     LowerSoftmaxWithoutDivision, SplitLongArgMax>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = EthosU85::dtypes();
    policy.kernels.int16 = detail::items_of<Without<integer_ops, TableOps, Softmax, MatMul>>;
    return policy;
  }
};

/// TFLite for the U85, as TFLite Micro runs it after Vela.
struct EthosU85TfLite : TfLite {
  using accepts =
      Set<Without<TfLite::accepts, cpu_ops, DynamicOps, ControlFlowOps, IntegerWeightOps, UpdateSlice, TopK>,
          NhwcResizeNearest>;
  using rejects = Set<detail::RejectedByDevices, GroupedConvolution, SteppedSlice, BeyondVela<85>>;
  using refuses = Set<BeyondVela<85>>;
  using avoids = Set<>;
  using quirks = Set<DecomposeUnguardedRsqrt, DecomposeTransposeConvolutionWith<TransposeWithGaps>, ethos_u::Quirks,
                     DecomposeResizeBeyond<8>, MeanAsAnImage, GatherBySlices>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = TfLite::dtypes();
    policy.integers = {{DType::Int64, DType::Int32}};
    policy.kernels =
        integer_kernels<Set<int8_kernels, NhwcResizeNearest>, Set<Without<int16_kernels, Gelu>, NhwcResizeNearest>>(
            true, &detail::litert_objection_to_scales);
    policy.integers_only = true;
    return policy;
  }

  static detail::tflite::Model build(const Job<Writer>& job) {
    require(!job.options->state_as_variables,
            {"a quantized buffer cannot be a variable; leave the state as inputs and outputs"});
    return Writer::build(job, 3);
  }

  using TfLite::encode;

  static void encode(Match<Expand> wide, Writer& w) { add_tile(wide, w); }
};

/// The same for the U55.
struct EthosU55TfLite : EthosU85TfLite {
  using rejects = Set<Without<EthosU85TfLite::rejects, BeyondVela<85>>, StrideAbove<3>, BeyondVela<55>>;
  using refuses = Set<BeyondVela<55>>;
  using avoids = Set<InnerArgMax>;
  using quirks =
      Set<DecomposeUnguardedRsqrt, ethos_u::QuirksOfU55, DecomposeResizeBeyond<2>, FlipByGather, MeanAsAnImage>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = EthosU85TfLite::dtypes();
    policy.kernels.int16 = detail::items_of<Set<Without<int16_kernels, Gelu, MatMul>, NhwcResizeNearest>>;
    return policy;
  }
};

}  // namespace lowering

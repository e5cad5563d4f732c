// The target for TFLite Micro: its kernels and dtypes as of tensorflow/tflite-micro at 90b983c2, and a memory plan.
#pragma once

#include <lowering/targets/litert/target.hpp>

#include "arena.hpp"
#include "cmsis_layers.hpp"
#include "loops.hpp"
#include "planned_model.hpp"
#include "powers.hpp"

namespace lowering {

/// An op in a dtype for which TFLite Micro has no kernel.
struct BeyondTfLiteMicro : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (node.operand_count() == 0) return false;
    const DType dtype = node.operand(0).dtype();
    if (is_any<Permute, Gather, Reductions, CumSum, Neg, Abs, ArgMax>(node))
      return !is_float(dtype) && dtype != DType::Int8;
    return node.is<Requantize>() && node.operand(0).type().storage() == DType::Int4;
  }

  static std::string why(const Node& node) {
    return detail::text({"TFLite Micro has no ", node.op().name, " of ", node.operand(0).type().storage()});
  }
};

/// The target `tflite-micro`.
struct TfLiteMicro : TfLite {
  using accepts = Set<
      Without<TfLite::accepts, cpu_ops, DynamicOps, IntegerWeightOps, WidenWeights, Pow, FloorDiv, Gelu, TopK, Prod>,
      NhwcResizeNearest, FailIf>;
  using rejects = Set<detail::RejectedByDevices, GroupedConvolution, IntegerWhere, IntegerArgMax, IntegerCumSum,
                      BoolMovement, PerChannelDequantize, BeyondTfLiteMicro>;
  using refuses = Set<WidenWeights, BeyondTfLiteMicro>;
  using avoids = Set<InexactRoot>;
  using quirks = Set<DecomposeUnguardedRsqrt, FindNanInArgMax, DecomposePowOfPositive, UpdateSlicesOnIntegers,
                     BroadcastLoopStacks, FitLinearToCmsis>;

  static constexpr TargetLimits limits{.cat_parts = 10};
  static constexpr KernelIndexChecks index_checks{};

  using int16_kernels =
      Set<Without<TfLite::int16_kernels, Exp, Log, Gelu, Gather, Amax, NhwcResizeBilinear>, NhwcResizeNearest>;
  using int8_kernels =
      Set<Without<TfLite::int8_kernels, Exp, Log, Gelu, TopK>, NhwcResizeNearest, WhileLoop, UpdateSlice>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = TfLite::dtypes();
    policy.integers = {{DType::Int64, DType::Int32}};
    policy.kernels = integer_kernels<int8_kernels, int16_kernels>(true, &detail::litert_objection_to_scales);
    return policy;
  }

  template <class Deferred = void>
  static detail::tflite::Model build(const Job<Writer>& job) {
    return detail::tflite::planned_model<Deferred>(job);
  }

  static Requirements requirements_of(const detail::tflite::Model& model) {
    return detail::tflite::micro_requirements(model);
  }

  using TfLite::encode;

  static void encode(Match<Expand> wide, Writer& w) { add_broadcast(wide, w); }
  static void encode(Match<FailIf> check, Writer& w) { detail::tflite::fail_by_division(check, w); }

  /// Its CAST has no uint8, which an image needs to be given a scale.
  static void encode(Match<Cast> conversion, Writer& w) {
    const DType from = conversion->self.type().storage(), to = conversion.result().type().storage();
    if (from == to) return add_reshape(conversion.node(), w);
    require(from != DType::UInt8 && to != DType::UInt8,
            {"TFLite Micro casts no uint8, but as the input of a quantized network"});
    TfLite::encode(conversion, w);
  }
};

}  // namespace lowering

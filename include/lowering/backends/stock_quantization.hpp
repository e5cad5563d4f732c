// The stock pipeline's passes for quantizing, as the options ask for them.
#pragma once

#include "../../passes/quantize/symmetric_weights.hpp"
#include "options.hpp"
#include "stock_traits.hpp"

namespace lowering::detail::stock {

/// What the options come to for the passes of one kind of scheme.
struct SchemeChoice {
  bool is_used;
  DType storage;
  LayerSchemes layers;
  std::optional<double> min_sqnr = {};
};

/// A kind that only some modules are in leaves all others alone.
inline SchemeChoice choice_of(const std::optional<DType>& usual, SchemeKind kind, const LoweringOptions& options) {
  const bool searches = !options.activations && !options.samples.empty();
  if (usual) return {true, *usual, options.layers, searches ? options.min_sqnr : std::nullopt};
  return {has_kind(options.layers, kind), DType::Int8, options.layers.inserting(0, {"*", Scheme::Float})};
}

inline SchemeChoice weights_choice(const LoweringOptions& options) {
  return choice_of(options.weights, SchemeKind::Weights, options);
}

inline SchemeChoice dynamic_choice(const LoweringOptions& options) {
  return choice_of(options.dynamic, SchemeKind::Dynamic, options);
}

inline void check_schemes(const LoweringOptions& options) {
  require(!options.dynamic || !(options.activations || options.weights),
          {"dynamic quantization goes with no other scheme"});
  require(
      options.activations || !has_kind(options.layers, SchemeKind::Calibrated),
      {"a layer in int8 or int16 needs --quantize int8 or int16; to quantize no other, put --layer '*=float' first"});
  require(options.min_sqnr.value_or(default_min_sqnr) == default_min_sqnr || !options.samples.empty(),
          {"--min-sqnr needs samples: add --calibrate SAMPLES.npz"});
}

/// A target with dynamic kernels is a CPU, on which int16 is far slower than float.
inline List<Scheme> ladder_for(DType storage, const IntegerOptions& integers, bool has_dynamic_kernels) {
  List<Scheme> ladder{storage == DType::Int8 ? Scheme::Int8 : Scheme::Int16};
  const bool is_cpu = has_dynamic_kernels && !integers.require_integer;
  if (storage == DType::Int8 && is_cpu) ladder.push_back(Scheme::DynamicInt8);
  if (storage == DType::Int8 && !is_cpu && !integers.kernels.int16.empty()) ladder.push_back(Scheme::Int16);
  if (!integers.require_integer) ladder.push_back(Scheme::Float);
  return ladder;
}

/// From a float graph to one whose tensors are marked with their scales. It is a template so that a program that does
/// not use it does not compile it.
template <bool has_dynamic_kernels>
auto calibrate(const LoweringOptions& options, const IntegerOptions& integers) {
  const bool calibrates = options.activations.has_value(), searches = calibrates && options.min_sqnr.has_value();
  const DType storage = options.activations == DType::Int16 ? DType::Int16 : DType::Int8;  // uint8 is shifted later
  const Samples& samples = options.samples;
  const List<Scheme> ladder = ladder_for(storage, integers, has_dynamic_kernels);
  const double floor = options.min_sqnr.value_or(0);
  const bool is_plain_first = floor <= default_min_sqnr;  // a higher floor asks for the search, and for its choices
  const bool has_int16_norms = !integers.kernels.int16.empty() && (is_plain_first || ladder.contains(Scheme::Int16));
  return sequence(
      when(calibrates, MultiplyByReciprocals{}), when(calibrates, ModerateMasks{samples}),
      when(calibrates && has_int16_norms, PrescaleNorms{samples}),
      when(calibrates, EqualizeChannels{samples, storage, !integers.kernels.int16.empty(), options.layers}),
      when(calibrates && !searches, RoundWeights{samples, options.layers, integers.kernels.scales_by_channel}),
      when(calibrates && !searches, Calibrate{samples, storage, integers.require_integer, options.layers,
                                              integers.kernels, integers.integer_ends}),
      when(searches, CalibrateToAccuracy{samples, floor, ladder, integers, options.layers, is_plain_first}),
      when(searches && ladder.contains(Scheme::DynamicInt8), MakeLayersDynamic{options.layers}));
}

/// Stores weights in fewer bits, for layers that go on computing in float.
template <class Target>
auto quantize_weights(const LoweringOptions& options) {
  const SchemeChoice weights = weights_choice(options);
  return sequence(when(weights.is_used, QuantizeWeights{weights.storage, options.samples, weights.layers,
                                                        weights.min_sqnr, options.min_sqnr.has_value()}),
                  when(weights.is_used, CompactTables{}));
}

template <class Target>
inline constexpr bool has_uint8_kernels = requires { typename Target::uint8_kernels; };

/// Kernels for uint8 have one scale for a whole weight, and do not mix with those for int16.
template <class Target>
IntegerKernels as_unsigned(IntegerKernels kernels) {
  require(has_uint8_kernels<Target>, {"only the target circle computes in uint8; use --quantize int8"});
  if constexpr (has_uint8_kernels<Target>) kernels.int8 = items_of<typename Target::uint8_kernels>;
  kernels.int16 = {};
  kernels.scales_by_channel = false;
  return kernels;
}

template <class Target>
auto quantize(const LoweringOptions& options) {
  constexpr Requantization requantization = requantization_of<Target>();
  DTypePolicy policy = dtypes<Target>();
  policy.kernels.scales_by_channel = policy.kernels.scales_by_channel && requantization.by_channel;
  const bool is_unsigned = options.activations == DType::UInt8;
  if (is_unsigned) policy.kernels = as_unsigned<Target>(policy.kernels);
  if (!contains<typename Target::accepts, TopK>) policy.kernels.except = items_of<Set<TopK>>;
  const IntegerOptions integers{policy.kernels, options.activations.has_value(),
                                options.require_integer || policy.integers_only,
                                options.integer_ends || policy.integers_only};
  check_schemes(options);
  const SchemeChoice dynamic = dynamic_choice(options);
  return sequence(
      when(dynamic.is_used, QuantizeDynamically{dynamic.storage, options.block, options.samples, dynamic.layers,
                                                dynamic.min_sqnr, options.min_sqnr.has_value()}),
      MakeDynamicWeightsSymmetric{}, LookUpScaledRows{}, DecomposeScaledIntegers{},
      calibrate<contains<typename Target::accepts, DynamicLinear>>(options, integers), AssignQuantizedTypes{integers},
      SplitLargeWeights{}, when(asks_for_rounding(options), NoteRoundingLoss{}), LowerSoftmaxWithoutDivision{},
      SplitLongArgMax{}, std::conditional_t<requantization.is_separate, LowerToIntegerArithmetic, LowerToTables>{},
      only_if<has_uint8_kernels<Target>>(when(is_unsigned, StoreUnsigned{})), SplitPerChannelDequantize{},
      QuantizeThroughUInt8{});
}

}  // namespace lowering::detail::stock

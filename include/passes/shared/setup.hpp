// How a pass takes part in the stock pipeline. Each of these members is optional:
//
//   using only_for = Set<...>;                        only targets that accept one of these ops, or that reject or
//                                                     avoid one of these forms, get the pass
//   static constexpr bool suits(const TargetTable&);  the same for any other condition
//   static bool is_wanted(const Setup&);              the options decide whether it is switched on
//   void set_up(const Setup&);                        it reads its options and limits
//   static constexpr Stage stage;                     the stage that it joins when a target lists it among its `quirks`
//
// A pass that has `removes` is also left out if the target takes all of those.
#pragma once

#include <lowering/pipeline/pipeline.hpp>
#include <lowering/pipeline/stage.hpp>
#include <lowering/pipeline/target_table.hpp>

#include "dtype_policy.hpp"
#include "options.hpp"

namespace lowering {

/// What the user has asked for, and what the target has.
struct Setup {
  const LoweringOptions& options;
  const TargetTable& target;
  DTypePolicy dtypes;

  /// Whether activations get scales from samples.
  bool calibrates() const { return options.activations.has_value(); }

  /// Whether any weight or activation is rounded.
  bool rounds() const { return detail::asks_for_rounding(options); }

  /// Whether an op that is left in float is an error.
  bool needs_integers() const { return options.require_integer || dtypes.integers_only; }

  /// The floats that the file computes in another dtype. Rounding works on float32 alone.
  List<DTypeReplacement> replaced_floats() const {
    List<DTypeReplacement> floats = dtypes.floats;
    if (rounds()) floats.push_back({DType::Float16, DType::Float32});
    if (rounds() || options.narrows) floats.push_back({DType::Float64, DType::Float32});
    return floats;
  }

  /// The integer kernels that may be used, and where they must be.
  IntegerOptions integers() const {
    IntegerKernels kernels = dtypes.kernels;
    kernels.scales_by_channel = kernels.scales_by_channel && target.requantization.by_channel;
    if (options.activations == DType::UInt8) {  // those kernels have one scale for a weight, and do not mix with int16
      kernels.int8 = dtypes.uint8_kernels;
      kernels.int16 = {};
      kernels.scales_by_channel = false;
    }
    if (!target.accepts<TopK>()) kernels.except = detail::items_of<Set<TopK>>;
    return {kernels, calibrates(), needs_integers(), options.integer_ends || dtypes.integers_only};
  }
};

namespace detail {

template <class Pass>
concept IsSwitchedByOptions = requires(const Setup& setup) { Pass::is_wanted(setup); };

/// The step of a pass that has read what it needs.
template <class Pass>
Step step_for([[maybe_unused]] const Setup& setup) {
  if constexpr (IsSwitchedByOptions<Pass>) {
    if (!Pass::is_wanted(setup)) return {&contract_of<Optional<Pass>>};
  }
  Pass pass{};
  if constexpr (requires { pass.set_up(setup); }) pass.set_up(setup);
  Step step = step_of(pass);
  if constexpr (IsSwitchedByOptions<Pass>) step.contract = &contract_of<Optional<Pass>>;
  return step;
}

}  // namespace detail

}  // namespace lowering

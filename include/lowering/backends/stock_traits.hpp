// What the stock pipeline asks of a target, and how it picks passes by the answers.
#pragma once

#include "../../ops/requantization.hpp"
#include "../../ops/target_limits.hpp"
#include "../../passes/all.hpp"
#include "../pipeline/edit.hpp"
#include "../pipeline/lower.hpp"

namespace lowering {

/// What a target does about the dtypes that it lacks.
struct DTypePolicy {
  List<DTypeReplacement> floats = {};    ///< replaced first, so that decompositions compute in the new dtype
  List<DTypeReplacement> integers = {};  ///< replaced late, once constants have been folded exactly
  IntegerKernels kernels = {};           ///< for quantized tensors
  bool computes_in_int64 = true;
  bool integers_only = false;
  bool overflow_wraps = true;  ///< otherwise an int32 that overflows is undefined
};

namespace detail::stock {

inline List<DTypeReplacement> floats_as_float32() {
  return {{DType::Float16, DType::Float32}, {DType::BFloat16, DType::Float32}, {DType::Float64, DType::Float32}};
}

inline bool replaces(const List<DTypeReplacement>& replacements, DType dtype) {
  const auto is_of_it = [&](const DTypeReplacement& each) { return each.from == dtype; };
  return std::any_of(replacements.begin(), replacements.end(), is_of_it);
}

/// Rounding works on float32 alone.
inline List<DTypeReplacement> replaced_floats(const DTypePolicy& policy, bool rounds, bool narrows) {
  List<DTypeReplacement> floats = policy.floats;
  if (rounds) floats.push_back({DType::Float16, DType::Float32});
  if (rounds || narrows) floats.push_back({DType::Float64, DType::Float32});
  return floats;
}

inline Int64Room int64_room(const DTypePolicy& policy) {
  if (policy.computes_in_int64 && !replaces(policy.integers, DType::Int64)) return Int64Room::AllButSizes;
  return policy.overflow_wraps ? Int64Room::LowBits : Int64Room::Int32;
}

// What a target says, or what holds for one that does not.

template <class Target>
DTypePolicy dtypes() {
  if constexpr (requires { Target::dtypes(); }) return Target::dtypes();
  return {floats_as_float32()};
}

template <class Target>
constexpr TargetLimits limits_of() {
  if constexpr (HasLimits<Target>) return Target::limits;
  return {};
}

template <class Target>
constexpr Requantization requantization_of() {
  if constexpr (requires { Requantization{Target::requantization}; }) return Target::requantization;
  return {.is_separate = true};
}

template <class Target>
constexpr KernelIndexChecks index_checks_of() {
  if constexpr (contains<typename Target::accepts, FailIf> && requires { KernelIndexChecks{Target::index_checks}; })
    return Target::index_checks;
  return {};
}

template <class Target>
using RefusesMember = typename Target::refuses;

template <class Target>
using Refuses = typename MemberOr<RefusesMember, Target, Set<>>::type;

template <class Target>
using NeedsElementsMember = typename Target::needs_elements;

template <class Target>
using NeedsElements = typename MemberOr<NeedsElementsMember, Target, Set<MatMul>>::type;

template <bool is_wanted, class... Passes>
auto only_if([[maybe_unused]] const Passes&... passes) {
  if constexpr (is_wanted) {
    return sequence(passes...);
  } else {
    return sequence();
  }
}

/// The pass for a limit, unless the target has none, or that of a pass which is there anyway.
template <template <Int> class Pass, Int limit, Int... served>
auto for_limit() {
  if constexpr (limit == TargetLimits::none || ((limit == served) || ...)) {
    return sequence();
  } else {
    return sequence(Pass<limit>{});
  }
}

}  // namespace detail::stock

}  // namespace lowering

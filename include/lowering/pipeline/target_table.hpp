// What a target says of itself, as a constant that passes can question.
#pragma once

#include <lowering/ir/acceptance.hpp>

#include "../../ops/checks.hpp"
#include "../../ops/requantization.hpp"
#include "../../ops/target_limits.hpp"

namespace lowering {

/// The members of a target, with the defaults for those that it leaves out.
struct TargetTable {
  detail::Items accepted, unwanted;  ///< the ops that it accepts, and the forms that it rejects or avoids
  TargetLimits limits = {};
  Requantization requantization = {.is_separate = true};
  KernelIndexChecks index_checks = {};
  bool computes_in_half = false;  ///< whether its device computes in float16 what the file has in float32

  /// Whether it accepts each of these ops, which may be Sets.
  template <class... Ops>
  constexpr bool accepts() const {
    for (const detail::Item& op : detail::items_of<Set<Ops...>>) {
      if (op.id != detail::type_id<SameOps> && !detail::has(accepted, op.id)) return false;
    }
    return true;
  }

  /// Whether it rejects or avoids the op or form.
  template <class Form>
  constexpr bool shuns() const {
    return detail::has(unwanted, detail::type_id<Form>);
  }
};

namespace detail {

template <class Target>
using AvoidsMember = typename Target::avoids;

template <class Target>
concept ComputesInHalf = Target::computes_in_half;

template <class Target>
constexpr TargetTable read_table() {
  using Unwanted = Set<Rejects<Target>, MemberOrNone<AvoidsMember, Target>>;
  TargetTable table{items_of<typename Target::accepts>, items_of<Unwanted>};
  if constexpr (HasLimits<Target>) table.limits = Target::limits;
  if constexpr (requires { Requantization{Target::requantization}; }) table.requantization = Target::requantization;
  if constexpr (requires { KernelIndexChecks{Target::index_checks}; }) {
    if (table.accepts<FailIf>()) table.index_checks = Target::index_checks;
  }
  table.computes_in_half = ComputesInHalf<Target>;
  return table;
}

template <class Target>
inline constexpr TargetTable table_of = read_table<Target>();

template <template <Int> class Beyond, class Form>
inline constexpr bool is_of_family = false;

template <template <Int> class Beyond, Int limit>
inline constexpr bool is_of_family<Beyond, Beyond<limit>> = true;

/// The forms such as `StrideAbove<2>` that a target rejects, by its list or by its limits, and the lowest of their
/// limits.
template <template <Int> class Beyond, class Target, class Rejected = Flat<Rejects<Target>>>
struct LimitOf;

template <template <Int> class Beyond, class Target, class... Rejected>
struct LimitOf<Beyond, Target, Set<Rejected...>> {
  template <class Form>
  static constexpr Int limit_in() {
    if constexpr (is_of_family<Beyond, Form>) return Form::limit;
    return TargetLimits::none;
  }

  static constexpr Int lowest = std::min({TargetLimits::none, limit_in<Rejected>()...});
  using Forms =
      Set<Beyond<lowest>,
          std::conditional_t<is_of_family<Beyond, Rejected> && limit_in<Rejected>() != lowest, Rejected, Set<>>...>;
};

}  // namespace detail

}  // namespace lowering

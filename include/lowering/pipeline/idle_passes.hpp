// Finds, at compile time, a pass or a rule that could never be called.
#pragma once

#include "contract.hpp"

namespace lowering {

// clang-format off
/// A pass or a rule could never be called.
template <class...> struct PassNeverRuns;
/// Passes are called as const.
template <class> struct MakeTheCallOperatorConstIn;
/// The same holds for `run_on_program`.
template <class> struct MakeRunOnProgramConstIn;
/// Neither `matches` nor `removes` leads to a rule.
template <class> struct AddTheRootOfEachRuleToTheMatchesOf;
// clang-format on

namespace detail {

struct NoOwnRule {};

struct AnyCall {
  NoOwnRule operator()() const;
};

template <class Pass>
struct WithAnyCall : Pass, AnyCall {};

/// The name is ambiguous in a class with both bases exactly if the pass has it too.
template <class Pass>
concept HasCallOperator = !std::is_final_v<Pass> && !requires { &WithAnyCall<Pass>::operator(); };

struct Unwanted {
  template <class... Roots>
  Unwanted(OtherThan<Roots...>);
};

template <class Pass>
struct WithLastResort : Pass {
  using Pass::operator();
  NoOwnRule operator()(Unwanted, ...) const;  // NOLINT(cert-dcl50-cpp): the worst match for a builder
};

/// Braces keep a generic rule from being tried. If the last resort is not chosen, a rule is, or two are ambiguous.
template <class Pass, class... Roots>
consteval bool has_rule_beside(Set<Roots...> /*roots*/) {
  using Probe = const WithLastResort<Pass>&;
  return !requires(Probe pass, OtherThan<Roots...> other, Builder<Emits<Pass>> b) {
    { pass({other}, b) } -> std::same_as<NoOwnRule>;
  };
}

template <class Advice>
[[deprecated("a rule of this pass is never called")]] constexpr void rule_never_runs() {}

/// Whether the pass, as `Self`, has an overload for this root.
template <class Self, class Root, class Emitted>
concept TakesMatch = (item<Root>().op != type_id<AnyOp>)&&std::is_invocable_v<Self, Match<Root>, Builder<Emitted>>;

template <class Pass, class Root, class Emitted = Emits<Pass>>
concept NeedsToChange =
    !TakesMatch<const Pass&, Root, Emitted> &&
    (TakesMatch<Pass&, Root, Emitted> || (!std::is_invocable_v<const Pass&, const Node&, Builder<Emitted>> &&
                                          std::is_invocable_v<Pass&, const Node&, Builder<Emitted>>));

/// For a pass that is not called on a graph. A rule beside others is only a warning, since it may be inherited.
template <class Pass, class... Roots>
consteval bool can_run_rules(Set<Roots...> roots) {
  if constexpr (std::is_invocable_v<Pass&, Graph&> || (NeedsToChange<Pass, Roots> || ...)) {
    [[maybe_unused]] const PassNeverRuns<MakeTheCallOperatorConstIn<Pass>> mistake;
  } else if constexpr (HasCallOperator<Pass> && sizeof...(Roots) == 0) {
    [[maybe_unused]] const PassNeverRuns<AddTheRootOfEachRuleToTheMatchesOf<Pass>> mistake;
  } else if constexpr (HasCallOperator<Pass>) {
    if constexpr (has_rule_beside<Pass>(decltype(roots){})) rule_never_runs<AddTheRootOfEachRuleToTheMatchesOf<Pass>>();
  }
  return true;
}

}  // namespace detail

}  // namespace lowering

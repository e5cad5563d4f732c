// The words of a compile-time diagnosis. None is defined. A call that returns one fails, and the compiler prints it:
//
//   WrongOrder<Move<DecomposeMaxPool1d>, Before<DecomposeMaxPool2d>, ItEmits<DilatedMaxPool2d>>
#pragma once

#include "pipeline.hpp"
#include "property_check.hpp"
#include "stage.hpp"

namespace lowering {

// clang-format off
/// Two passes stand in the wrong order.
template <class...> struct WrongOrder;
/// The pass to move.
template <class> struct Move;
/// The pass that it must precede.
template <class> struct Before;
/// The pass that it must follow.
template <class> struct After;
/// It makes this op or form, which the other pass removes.
template <class> struct ItEmits;
/// It removes this op or form, which the other pass needs absent.
template <class> struct ItRemoves;
/// It establishes this property, which the other pass wants.
template <class> struct ItEstablishes;
/// It clears this property, which a later pass wants.
template <class> struct ItClears;
/// It wants this property, which the other pass establishes.
template <class> struct ItWants;
/// It may bring back this form, which the other pass removes.
template <class> struct ItMayRebuildANodeAs;
/// The other fix, if the pass never makes that form.
struct OrDeclareNeverAdds;
/// The other pass lists it in `undone_by`.
struct ItUndoesThatPass;
/// The group of rules that holds this pass.
template <class> struct TheGroupOf;
/// The other pass leaves none of this op or form to match.
template <class> struct WhichRemovesEvery;

/// The pipeline lacks one pass.
template <class...> struct MissingPass;
/// The op or form that the target does not take.
template <class> struct AddAPassThatRemoves;
/// No pass makes it; the program may come with it.
struct ItIsInTheSource;
/// The property that nothing establishes.
template <class> struct AddAPassThatEstablishes;
/// A pass that would do.
template <class> struct SuchAs;
/// The pipeline leaves several things that the target lacks.
template <class...> struct MissingPasses;
/// Those ops and forms.
template <class...> struct AcceptRefuseOrRemove;

/// A pass without which a file may be wrong has left its stage.
template <class...> struct MissingSafeguard;
/// That pass.
template <class> struct PutBack;
/// Its stage.
template <Stage> struct IntoTheStage;

/// Two passes each make what the other removes.
template <class...> struct Cycle;
/// Those passes.
template <class...> struct Between;
/// One of the ops or forms in question.
template <class> struct OneEmits;
/// The two ways to break a cycle.
struct RunThemTogetherOrDeclareNeverAdds;

/// A Refuse would hide the wrong order of a pass.
template <class...> struct RefuseHidesAPass;
/// What to take out of the Refuse.
template <class> struct StopRefusing;
/// The pass that removes it already.
template <class> struct ItIsRemovedBy;

/// An edit names a pass that is not there.
template <class...> struct NoSuchPass;
/// That pass.
template <class> struct ThePipelineLacks;
/// The pass is in no group, so nothing can join it.
template <class> struct NoGroupHolds;
// clang-format on

namespace detail {

template <class Pass, class What>
inline constexpr bool speaks_of =
    contains<Set<Emits<Pass>, Removes<Pass>, NeedsAbsent<Pass>, Needs<Pass>, Prefers<Pass>, Establishes<Pass>,
                 Clears<Pass>, Gone<Removes<Pass>>, Matches<Pass>, Ran<Pass>>,
             What>;

/// A pass as a diagnosis names it. A group may have seventy members, so it goes by the first that is concerned.
template <class Pass, class What>
struct ShownPass {
  using type = Pass;
};

template <class Pass, class What>
struct ShownPass<Optional<Pass>, What> : ShownPass<Pass, What> {};

template <class... Members, class What>
  requires(sizeof...(Members) > 0)
struct ShownPass<Group<Members...>, What> {
  using Concerned = Set<std::conditional_t<speaks_of<Members, What>, Members, Set<>>..., Members...>;
  using type = TheGroupOf<MemberAt<0, Concerned>>;
};

template <class Pass, class What>
using Shown = typename ShownPass<Pass, What>::type;

/// The target stands behind the passes.
template <Finding found, class Source, class Rejected, class... Places>
auto item_at_fault() {
  if constexpr (found.fault == Fault::Undone) {
    return std::type_identity<void>{};
  } else {
    using Owner = Nth<found.owner, Places...>;
    using Lists = Nth<static_cast<std::size_t>(found.listed), Source, Rejected, Emits<Owner>, Removes<Owner>,
                      NeedsAbsent<Owner>, Needs<Owner>, Prefers<Owner>, Matches<Owner>, Safeguards<Owner>>;
    return std::type_identity<MemberAt<found.position, Lists>>{};
  }
}

template <class Property>
auto missing_property() {
  if constexpr (requires { typename Property::established_by; }) {
    return std::type_identity<
        MissingPass<AddAPassThatEstablishes<Property>, SuchAs<typename Property::established_by>>>{};
  } else {
    return std::type_identity<MissingPass<AddAPassThatEstablishes<Property>>>{};
  }
}

template <Finding found, class Source, class Rejected, class... Places>
auto diagnose() {
  using What = typename decltype(item_at_fault<found, Source, Rejected, Places...>())::type;
  using Pass = Shown<Nth<found.pass, Places...>, What>;
  using Other = Shown<Nth<found.other, Places...>, What>;
  if constexpr (found.fault == Fault::NeverEstablished) {
    return missing_property<What>();
  } else if constexpr (found.fault == Fault::SafeguardOutsideItsStage) {
    return std::type_identity<MissingSafeguard<PutBack<What>, IntoTheStage<Pass::stage>>>{};
  } else {
    // In the order of Fault.
    using ByFault =
        Nth<static_cast<std::size_t>(found.fault), void, WrongOrder<Move<Pass>, Before<Other>, ItEmits<What>>,
            WrongOrder<Move<Pass>, Before<Other>, ItRemoves<What>>,
            Cycle<Between<Pass, Other>, OneEmits<What>, RunThemTogetherOrDeclareNeverAdds>,
            MissingPass<AddAPassThatRemoves<What>, After<Pass>>,
            MissingPass<AddAPassThatRemoves<What>, ItIsInTheSource>,
            RefuseHidesAPass<StopRefusing<What>, ItIsRemovedBy<Other>>,
            WrongOrder<Move<Pass>, Before<Other>, ItMayRebuildANodeAs<What>, OrDeclareNeverAdds>,
            WrongOrder<Move<Pass>, Before<Other>, ItEstablishes<What>>,
            WrongOrder<Move<Pass>, After<Other>, ItWants<What>>, WrongOrder<Move<Pass>, Before<Other>, ItClears<What>>,
            void, PassNeverRuns<Move<Pass>, Before<Other>, WhichRemovesEvery<What>>, void,
            WrongOrder<Move<Pass>, Before<Other>, ItUndoesThatPass>>;
    return std::type_identity<ByFault>{};
  }
}

template <Leftovers left, class All, std::size_t... i>
auto diagnose_leftovers(std::index_sequence<i...> /*each*/) {
  return std::type_identity<MissingPasses<AcceptRefuseOrRemove<MemberAt<left.positions[i], All>...>>>{};
}

}  // namespace detail

}  // namespace lowering

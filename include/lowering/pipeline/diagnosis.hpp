// The words of a compile-time diagnosis. None is defined. A call that returns one fails, and the compiler prints it:
//
//   WrongOrder<Move<DecomposeMaxPool1d>, Before<DecomposeMaxPool2d>, ItEmits<DilatedMaxPool2d>>
#pragma once

#include "pipeline.hpp"
#include "property_check.hpp"

namespace lowering {

// clang-format off
template <class...> struct WrongOrder;
template <class> struct Move;
template <class> struct Before;
template <class> struct ItEmits;
template <class> struct ItRemoves;
struct TheSecondSaysAfterTheFirst;
template <class> struct ItEstablishes;
template <class> struct ItClears;
template <class> struct ItWants;
template <class> struct ItMayRebuildANodeAs;
struct OrDeclareNeverAdds;
template <class> struct TheGroupOf;

template <class...> struct MissingPass;
template <class> struct AddAPassThatRemoves;
template <class> struct After;
struct ItIsInTheSource;
template <class> struct AddAPassThatEstablishes;
template <class> struct SuchAs;
template <class...> struct MissingPasses;
template <class...> struct AcceptRefuseOrRemove;

template <class...> struct Cycle;
template <class...> struct Between;
template <class> struct OneEmits;
struct RunThemTogetherOrDeclareNeverAdds;

template <class...> struct RefuseHidesAPass;
template <class> struct StopRefusing;
template <class> struct ItIsRemovedBy;

template <class...> struct NoSuchPass;
template <class> struct ThePipelineLacks;
template <class> struct NoGroupHolds;
// clang-format on

namespace detail {

template <class Pass, class What>
inline constexpr bool speaks_of = contains<Set<Emits<Pass>, Removes<Pass>, NeedsAbsent<Pass>, Needs<Pass>,
                                               Prefers<Pass>, Establishes<Pass>, Clears<Pass>, Gone<Removes<Pass>>>,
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
  if constexpr (found.fault == Fault::MustComeAfter) {
    return std::type_identity<void>{};
  } else {
    using Owner = Nth<found.owner, Places...>;
    using Lists = Nth<static_cast<std::size_t>(found.listed), Source, Rejected, Emits<Owner>, Removes<Owner>,
                      NeedsAbsent<Owner>, Needs<Owner>, Prefers<Owner>>;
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
  } else {
    // In the order of Fault.
    using ByFault =
        Nth<static_cast<std::size_t>(found.fault), void, WrongOrder<Move<Pass>, Before<Other>, ItEmits<What>>,
            WrongOrder<Move<Pass>, Before<Other>, ItRemoves<What>>,
            WrongOrder<Move<Pass>, Before<Other>, TheSecondSaysAfterTheFirst>,
            Cycle<Between<Pass, Other>, OneEmits<What>, RunThemTogetherOrDeclareNeverAdds>,
            MissingPass<AddAPassThatRemoves<What>, After<Pass>>,
            MissingPass<AddAPassThatRemoves<What>, ItIsInTheSource>,
            RefuseHidesAPass<StopRefusing<What>, ItIsRemovedBy<Other>>,
            WrongOrder<Move<Pass>, Before<Other>, ItMayRebuildANodeAs<What>, OrDeclareNeverAdds>,
            WrongOrder<Move<Pass>, Before<Other>, ItEstablishes<What>>,
            WrongOrder<Move<Pass>, After<Other>, ItWants<What>>, WrongOrder<Move<Pass>, Before<Other>, ItClears<What>>>;
    return std::type_identity<ByFault>{};
  }
}

template <Leftovers left, class All, std::size_t... i>
auto diagnose_leftovers(std::index_sequence<i...> /*each*/) {
  return std::type_identity<MissingPasses<AcceptRefuseOrRemove<MemberAt<left.positions[i], All>...>>>{};
}

}  // namespace detail

}  // namespace lowering

// The words of a compile-time diagnosis. None is defined. A call that returns one fails, and the compiler prints it:
//
//   WrongOrder<Move<DecomposeMaxPool1d>, Before<DecomposeMaxPool2d>, ItEmits<DilatedMaxPool2d>>
#pragma once

#include "order_check.hpp"

namespace lowering {

// clang-format off
template <class...> struct WrongOrder;
template <class> struct Move;
template <class> struct Before;
template <class> struct ItEmits;
template <class> struct ItRemoves;
struct TheSecondSaysAfterTheFirst;

template <class...> struct MissingPass;
template <class> struct AddAPassThatRemoves;
template <class> struct After;
struct ItIsInTheSource;

template <class...> struct Cycle;
template <class...> struct Between;
template <class> struct OneEmits;
struct RunThemTogetherOrDeclareNeverAdds;

template <class...> struct RefuseHidesAPass;
template <class> struct StopRefusing;
template <class> struct ItIsRemovedBy;

template <class...> struct NoSuchPass;
template <class> struct ThePipelineLacks;
// clang-format on

namespace detail {

template <Finding found, class Source, class Rejected, class... Passes>
auto item_at_fault() {
  if constexpr (found.listed == Listed::Source) {
    return std::type_identity<MemberAt<found.position, Source>>{};
  } else if constexpr (found.listed == Listed::Rejects) {
    return std::type_identity<MemberAt<found.position, Rejected>>{};
  } else {
    using Owner = Nth<found.owner, Passes...>;
    using Lists = Nth<static_cast<std::size_t>(found.listed) - 2, Emits<Owner>, Removes<Owner>, NeedsAbsent<Owner>>;
    return std::type_identity<MemberAt<found.position, Lists>>{};
  }
}

template <Finding found, class Source, class Rejected, class... Passes>
auto diagnose() {
  using Pass = Nth<found.pass, Passes..., void>;
  using Other = Nth<found.other, Passes..., void>;
  if constexpr (found.fault == Fault::MustComeAfter) {
    return std::type_identity<WrongOrder<Move<Pass>, Before<Other>, TheSecondSaysAfterTheFirst>>{};
  } else {
    using What = typename decltype(item_at_fault<found, Source, Rejected, Passes...>())::type;
    if constexpr (found.fault == Fault::EmitsTooLate) {
      return std::type_identity<WrongOrder<Move<Pass>, Before<Other>, ItEmits<What>>>{};
    } else if constexpr (found.fault == Fault::RemovesTooLate) {
      return std::type_identity<WrongOrder<Move<Pass>, Before<Other>, ItRemoves<What>>>{};
    } else if constexpr (found.fault == Fault::Cycle) {
      return std::type_identity<Cycle<Between<Pass, Other>, OneEmits<What>, RunThemTogetherOrDeclareNeverAdds>>{};
    } else if constexpr (found.fault == Fault::EmittedAndLeft) {
      return std::type_identity<MissingPass<AddAPassThatRemoves<What>, After<Pass>>>{};
    } else if constexpr (found.fault == Fault::SourceLeft) {
      return std::type_identity<MissingPass<AddAPassThatRemoves<What>, ItIsInTheSource>>{};
    } else {
      return std::type_identity<RefuseHidesAPass<StopRefusing<What>, ItIsRemovedBy<Other>>>{};
    }
  }
}

}  // namespace detail

}  // namespace lowering

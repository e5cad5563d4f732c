// Pipelines made from pipelines: sorted, or with passes put in or taken out.
#pragma once

#include <algorithm>

#include "diagnosis.hpp"
#include "pipeline.hpp"
#include "sorter.hpp"

namespace lowering {

namespace detail {

template <class Passes>
struct Sorted;

template <class... Passes>
struct Sorted<Pipeline<Passes...>> {
  static constexpr auto sorting = Sorter<sizeof...(Passes)>(contracts_of<Passes...>).result();

  template <std::size_t... i>
  static auto type_at(std::index_sequence<i...>) {
    if constexpr (sorting.has_cycle) {
      using Pass = Nth<sorting.pass, Passes...>;
      using Other = Nth<sorting.other, Passes...>;
      constexpr std::size_t fed = first_fed(contract_of<Pass>, contract_of<Other>);
      using What = MemberAt<fed, Set<Removes<Other>, void>>;
      return std::type_identity<Cycle<Between<Pass, Other>, OneEmits<What>, RunThemTogetherOrDeclareNeverAdds>>{};
    } else {
      return std::type_identity<Pipeline<Nth<sorting.order[i], Passes...>...>>{};
    }
  }
  using type = typename decltype(type_at(std::index_sequence_for<Passes...>{}))::type;
};

template <class... Passes>
constexpr std::size_t position_of(TypeId wanted, const Pipeline<Passes...>*) {
  std::size_t index = 0;
  while (index < sizeof...(Passes) && !has(contracts_of<Passes...>[index] -> parts, wanted)) ++index;
  return index;
}

template <class Wanted, class Passes>
inline constexpr std::size_t position = position_of(type_id<Wanted>, static_cast<const Passes*>(nullptr));

template <class Wanted, class... Passes>
consteval bool check_present() {
  if constexpr (position<Wanted, Pipeline<Passes...>> == sizeof...(Passes)) {
    [[maybe_unused]] const NoSuchPass<ThePipelineLacks<Wanted>> mistake;
  }
  return true;
}

template <std::size_t at, class Added, class... Passes>
auto inserted(const Pipeline<Passes...>& passes, const Added& added) {
  using Result =
      Join<boost::mp11::mp_take_c<Pipeline<Passes...>, at>, Added, boost::mp11::mp_drop_c<Pipeline<Passes...>, at>>;
  return Result(passes.steps().first(Int{at}) + sequence(added).steps() + passes.steps().from(Int{at}));
}

/// All passes but `Unwanted`, inside groups too.
template <class Unwanted, class Pass>
struct Filtered {
  using type = std::conditional_t<!contains<Parts<Pass>, Unwanted>, Pipeline<Pass>, Pipeline<>>;
  static void append(Steps& kept, const Step& step) {
    if constexpr (!contains<Parts<Pass>, Unwanted>) kept.push_back(step);
  }
};

template <class Unwanted, class... Passes>
struct Filtered<Unwanted, Pipeline<Passes...>> {
  using type = Join<typename Filtered<Unwanted, Passes>::type...>;
  static Steps of(const Steps& steps) {
    Steps kept;
    [[maybe_unused]] Int index = 0;
    (Filtered<Unwanted, Passes>::append(kept, steps[index++]), ...);
    return kept;
  }
};

template <class Unwanted, class... Passes>
struct Filtered<Unwanted, Group<Passes...>> {
  using Members = Filtered<Unwanted, Pipeline<Passes...>>;
  using Smaller = decltype(Group(std::declval<typename Members::type>()));
  using type = Pipeline<Smaller>;
  static void append(Steps& kept, const Step& step) {
    kept.push_back(step_of(Smaller(typename Members::type(Members::of(step.members)))));
  }
};

}  // namespace detail

/// The passes in an order that their contracts allow, and otherwise as given.
template <IsPass... Parts, class Sorted = detail::Sorted<detail::Join<Parts...>>>
  requires(!Sorted::sorting.has_cycle)
typename Sorted::type ordered(const Parts&... parts) {
  const auto& order = Sorted::sorting.order;
  return typename Sorted::type(sequence(parts...).steps().picked({order.begin(), order.end()}));
}

template <IsPass... Parts, class Sorted = detail::Sorted<detail::Join<Parts...>>>
  requires(Sorted::sorting.has_cycle)
typename Sorted::type ordered(const Parts&...);

/// Puts `added` before the first run of `Anchor`, or of the group that holds it. lower() checks the result.
template <class Anchor, class... Passes, IsPass Added>
auto insert_before(const Pipeline<Passes...>& passes, const Added& added) {
  static_assert(detail::check_present<Anchor, Passes...>());
  return detail::inserted<detail::position<Anchor, Pipeline<Passes...>>>(passes, added);
}

/// Puts `added` behind the first run of `Anchor`, or of the group that holds it.
template <class Anchor, class... Passes, IsPass Added>
auto insert_after(const Pipeline<Passes...>& passes, const Added& added) {
  static_assert(detail::check_present<Anchor, Passes...>());
  return detail::inserted<detail::position<Anchor, Pipeline<Passes...>> + 1>(passes, added);
}

namespace detail {

template <class Anchor, class Pass, class Added>
Pipeline<Pass> with_member(std::type_identity<Pass> /*pass*/, const Step& step, const Added& /*added*/) {
  return Pipeline<Pass>({step});
}

template <class Anchor, class... Members, class Added>
  requires contains<Set<Parts<Members>...>, Anchor>
auto with_member(std::type_identity<Group<Members...>> /*group*/, const Step& step, const Added& added) {
  return together(insert_before<Anchor>(Pipeline<Members...>(step.members), added));
}

template <class Anchor, class Added, class... Passes, std::size_t... i>
auto with_members(const Pipeline<Passes...>& passes, const Added& added, std::index_sequence<i...> /*positions*/) {
  return sequence(with_member<Anchor>(std::type_identity<Passes>{}, passes.steps()[Int{i}], added)...);
}

}  // namespace detail

/// Puts the rules of `added` into every group that holds `Anchor`, where they are tried just before its own.
template <class Anchor, class... Passes, IsPass Added>
auto insert_into(const Pipeline<Passes...>& passes, const Added& added) {
  auto edited = detail::with_members<Anchor>(passes, added, std::index_sequence_for<Passes...>{});
  if constexpr (std::is_same_v<decltype(edited), Pipeline<Passes...>>) {
    [[maybe_unused]] const NoSuchPass<NoGroupHolds<Anchor>> mistake;
  }
  return edited;
}

/// Takes out every run of `Unwanted`.
template <class Unwanted, class... Passes>
auto without(const Pipeline<Passes...>& passes) {
  static_assert(detail::check_present<Unwanted, Passes...>());
  using Others = detail::Filtered<Unwanted, Pipeline<Passes...>>;
  return typename Others::type(Others::of(passes.steps()));
}

}  // namespace lowering

// What a pass promises. A pass is a functor with any of these members:
//
//   using removes = Set<...>;       ops and forms that are gone afterwards
//   using emits = Set<...>;         ops that it may make; SameOps if it rebuilds nodes that are there
//   using matches = Set<...>;       what its rules are rooted at, if that is not `removes`
//   using needs_absent = Set<...>;  ops and forms that must be gone beforehand
//   using never_adds = Set<...>;    forms that its emits never have; AnyForm for all
//   using order = after<...>;       passes that must come first, where no op expresses that
//   using only_for = Set<...>;      a stock pipeline takes it only for targets that accept one of these ops,
//                                   or avoid one of these forms
#pragma once

#include "../ir/acceptance.hpp"
#include "../ir/builder.hpp"

namespace lowering {

template <class... Passes>
using after = Set<Passes...>;

/// In `never_adds`: the pass brings back no form at all.
struct AnyForm {};

namespace detail {

template <template <class> class Member, class Pass, class Otherwise>
struct MemberOr {
  using type = Otherwise;
};

template <template <class> class Member, class Pass, class Otherwise>
  requires requires { typename Member<Pass>; }
struct MemberOr<Member, Pass, Otherwise> {
  using type = Member<Pass>;
};

// clang-format off
template <class Pass> using RemovesMember = typename Pass::removes;
template <class Pass> using EmitsMember = typename Pass::emits;
template <class Pass> using MatchesMember = typename Pass::matches;
template <class Pass> using NeedsAbsentMember = typename Pass::needs_absent;
template <class Pass> using NeverAddsMember = typename Pass::never_adds;
template <class Pass> using OrderMember = typename Pass::order;
template <class Pass> using OnlyForMember = typename Pass::only_for;
template <class Pass> using PartsMember = typename Pass::parts;

template <class Pass> using Removes = typename MemberOr<RemovesMember, Pass, Set<>>::type;
template <class Pass> using Emits = typename MemberOr<EmitsMember, Pass, Set<>>::type;
template <class Pass> using Matches = typename MemberOr<MatchesMember, Pass, Removes<Pass>>::type;
template <class Pass> using NeedsAbsent = typename MemberOr<NeedsAbsentMember, Pass, Set<>>::type;
template <class Pass> using NeverAdds = typename MemberOr<NeverAddsMember, Pass, Set<>>::type;
template <class Pass> using Order = typename MemberOr<OrderMember, Pass, Set<>>::type;
template <class Pass> using OnlyFor = typename MemberOr<OnlyForMember, Pass, Set<>>::type;
/// The passes that a pass stands for: itself, unless it wraps others.
template <class Pass> using Parts = typename MemberOr<PartsMember, Pass, Set<Pass>>::type;

// clang-format on

constexpr std::uint64_t bits_of(Items items) {
  std::uint64_t bits = 0;
  for (const Item& each : items) bits |= bit_of(each.id) | bit_of(each.op);
  return bits;
}

}  // namespace detail

/// The contract of a pass as data.
struct Contract {
  std::string_view name;
  detail::Items parts, matches, removes, emits, needs_absent, never_adds, after;
  bool refuses = false;

  /// A quick filter on the ops in `removes` and `emits`. Compilers limit the steps of a constant expression.
  std::uint64_t mentions = detail::bits_of(removes) | detail::bits_of(emits);

  constexpr bool takes_away(const detail::Item& item) const {
    return detail::has(removes, item.id) || detail::has(removes, item.op);
  }

  /// Emitting an op brings back all of its forms, and emitting anything brings back the forms of AnyOp.
  constexpr bool brings(const detail::Item& item) const {
    using detail::has, detail::type_id;
    const bool makes_nodes = emits.size() > (has(emits, type_id<SameOps>) ? 1U : 0U);
    if (!(item.op == type_id<AnyOp> ? makes_nodes : has(emits, item.op))) return false;
    return !takes_away(item) && !has(never_adds, item.id) && !(item.is_form() && has(never_adds, type_id<AnyForm>));
  }
};

namespace detail {

template <class Pass>
constexpr std::string_view pass_name() {
  if constexpr (requires { Pass::name; }) {
    return Pass::name;
  } else {
    return type_name<Pass>;
  }
}

template <class Pass>
concept IsRefusal = requires { Pass::refuses; };

}  // namespace detail

template <class Pass>
inline constexpr Contract contract_of{detail::pass_name<Pass>(),
                                      detail::items_of<detail::Parts<Pass>>,
                                      detail::items_of<detail::Matches<Pass>>,
                                      detail::items_of<detail::Removes<Pass>>,
                                      detail::items_of<detail::Emits<Pass>>,
                                      detail::items_of<detail::NeedsAbsent<Pass>>,
                                      detail::items_of<detail::NeverAdds<Pass>>,
                                      detail::items_of<detail::Order<Pass>>,
                                      detail::IsRefusal<Pass>};

/// Its name, and for a group those of its members.
inline std::string label_of(const Contract& contract) {
  List<std::string_view> members;
  for (const detail::Item& part : contract.parts) members.push_back(part.name);
  return members.size() > 1 ? detail::text({contract.name, "(", detail::join(members), ")"})
                            : std::string(contract.name);
}

inline std::string to_string(const Contract& contract) {
  std::string said = label_of(contract);
  const auto line = [&](const char* label, detail::Items items) {
    List<std::string_view> names;
    for (const detail::Item& item : items) {
      if (!names.contains(item.name)) names.push_back(item.name);
    }
    if (!names.empty()) said += detail::text({"\n    ", label, " ", detail::join(names)});
  };

  line("removes", contract.removes);
  line("emits", contract.emits);
  line("needs absent", contract.needs_absent);
  line("after", contract.after);
  return said;
}

}  // namespace lowering

// What a pass promises. A pass is a functor with any of these members:
//
//   using removes = Set<...>;       ops and forms that are gone afterwards
//   using emits = Set<...>;         ops that it may make; SameOps if it rebuilds nodes that are there
//   using matches = Set<...>;       what its rules are rooted at, if that is not `removes`
//   using needs_absent = Set<...>;  ops and forms that must be gone beforehand
//   using never_adds = Set<...>;    forms that what it makes or rebuilds never has; AnyForm for all
//   using order = after<...>;       passes that must come first, where no op expresses that
//   using only_for = Set<...>;      a stock pipeline takes it only for targets that accept one of these ops,
//                                   or avoid one of these forms
//
// And these, which list properties (property.hpp). A target may have the first two as well.
//
//   using needs = Set<...>;         without them the file may be wrong or invalid: an error
//   using prefers = Set<...>;       without them the file is worse: a warning
//   using establishes = Set<...>;   they hold afterwards
//   using clears = Set<...>;        they may no longer hold afterwards
#pragma once

#include "../ir/acceptance.hpp"
#include "../ir/builder.hpp"
#include "property.hpp"

namespace lowering {

template <class... Passes>
using after = Set<Passes...>;

/// In `never_adds`: the pass brings back no form at all. A Lowering checks that as it runs.
struct AnyForm {};

/// In Refuse, or a target's `refuses`: all that the target lacks and no pass removes.
struct TheRest {};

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
template <class Pass> using NeedsMember = typename Pass::needs;
template <class Pass> using PrefersMember = typename Pass::prefers;
template <class Pass> using EstablishesMember = typename Pass::establishes;
template <class Pass> using ClearsMember = typename Pass::clears;
template <class Pass> using PartsMember = typename Pass::parts;

template <class Pass> using Removes = typename MemberOr<RemovesMember, Pass, Set<>>::type;
template <class Pass> using Emits = typename MemberOr<EmitsMember, Pass, Set<>>::type;
template <class Pass> using Matches = typename MemberOr<MatchesMember, Pass, Removes<Pass>>::type;
template <class Pass> using NeedsAbsent = typename MemberOr<NeedsAbsentMember, Pass, Set<>>::type;
template <class Pass> using NeverAdds = typename MemberOr<NeverAddsMember, Pass, Set<>>::type;
template <class Pass> using Order = typename MemberOr<OrderMember, Pass, Set<>>::type;
template <class Pass> using OnlyFor = typename MemberOr<OnlyForMember, Pass, Set<>>::type;
template <class Pass> using Needs = typename MemberOr<NeedsMember, Pass, Set<>>::type;
template <class Pass> using Prefers = typename MemberOr<PrefersMember, Pass, Set<>>::type;
template <class Pass> using Establishes = typename MemberOr<EstablishesMember, Pass, Set<>>::type;
template <class Pass> using Clears = typename MemberOr<ClearsMember, Pass, Set<>>::type;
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

  detail::Properties needs = {}, prefers = {}, establishes = {}, clears = {};
  /// Its needs and preferences are of the pipeline's end, wherever it stands, and none of them is presumed.
  bool is_promise = false;

  /// A quick filter on the ops in `removes` and `emits`. Compilers limit the steps of a constant expression.
  std::uint64_t mentions = detail::bits_of(removes) | detail::bits_of(emits);
  bool rebuilds = detail::has(emits, detail::type_id<SameOps>);

  constexpr bool takes_away(const detail::Item& item) const {
    return detail::has(removes, item.id) || detail::has(removes, item.op);
  }

  /// Emitting an op brings back all of its forms, and emitting anything brings back the forms of AnyOp.
  constexpr bool brings(const detail::Item& item) const {
    const bool makes_nodes = emits.size() > (rebuilds ? 1U : 0U);
    return (item.op == detail::type_id<AnyOp> ? makes_nodes : detail::has(emits, item.op)) && !rules_out(item);
  }

  constexpr bool gives(const detail::PropertyInfo& property) const {
    if (property.removed == 0) return detail::covers(establishes, property);
    return !refuses && (mentions & detail::bit_of(property.removed)) != 0 && detail::has(removes, property.removed);
  }

  /// Other operands or arguments may give a node any form of its op. A stock pass does not know a host's op and keeps
  /// its arguments, so the forms of that are left to the check at run time.
  constexpr bool may_rebuild_as(const detail::Item& item) const {
    if (!rebuilds || !item.is_form() || item.is_kept_by_rebuilds || rules_out(item)) return false;
    return !item.is_of_a_host || !is_stock();
  }

  constexpr bool is_stock() const {
    for (const detail::Item& part : parts) {
      if (part.is_of_a_host) return false;
    }
    return true;
  }

  constexpr bool never_adds_form(const detail::Item& item) const {
    return detail::has(never_adds, item.id) || (item.is_form() && detail::has(never_adds, detail::type_id<AnyForm>));
  }

  constexpr bool rules_out(const detail::Item& item) const { return takes_away(item) || never_adds_form(item); }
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

inline std::string name_of(const Item& item) { return std::string(item.name); }

inline std::string name_of(const PropertyInfo& property) {
  return property.about.empty() ? std::string(property.name) : text({property.name, "<", property.about, ">"});
}

template <class Pass>
concept IsRefusal = requires { Pass::refuses; };

template <class Pass>
concept IsPromise = Pass::is_promise;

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
                                      detail::IsRefusal<Pass>,
                                      detail::properties_of<detail::Needs<Pass>>,
                                      detail::properties_of<detail::Prefers<Pass>>,
                                      detail::properties_of<detail::Establishes<Pass>>,
                                      detail::properties_of<detail::Clears<Pass>>,
                                      detail::IsPromise<Pass>};

/// Its name, and for a group those of its members.
inline std::string label_of(const Contract& contract) {
  List<std::string_view> members;
  for (const detail::Item& part : contract.parts) members.push_back(part.name);
  return members.size() > 1 ? detail::text({contract.name, "(", detail::join(members), ")"})
                            : std::string(contract.name);
}

inline std::string to_string(const Contract& contract) {
  std::string said = label_of(contract);
  const auto line = [&](const char* label, const auto& items) {
    List<std::string> names;
    for (const auto& item : items) {
      if (!names.contains(detail::name_of(item))) names.push_back(detail::name_of(item));
    }
    if (!names.empty()) said += detail::text({"\n    ", label, " ", detail::join(names)});
  };

  line("removes", contract.removes);
  line("emits", contract.emits);
  line("needs absent", contract.needs_absent);
  line("after", contract.after);
  line("needs", contract.needs);
  line("prefers", contract.prefers);
  line("establishes", contract.establishes);
  line("clears", contract.clears);
  return said;
}

}  // namespace lowering

// What a pass promises. A pass is a functor with any of these members:
//
//   using removes = Set<...>;       ops and forms that are gone afterwards
//   using emits = Set<...>;         ops that it may make; SameOps if it rebuilds nodes that are there
//   using matches = Set<...>;       what its rules are rooted at, if that is not `removes`
//   using needs_absent = Set<...>;  ops and forms that must be gone beforehand
//   using never_adds = Set<...>;    forms that what it makes or rebuilds never has; AnyForm stands for all
//   using undone_by = Set<...>;     passes that would undo its work, and so must not run after it
//   using parts = Set<...>;         the passes that it stands in for, in edits and in Ran<>
//
//   static constexpr bool is_safeguard = true;   a file may be wrong without it, so its stage must keep it
//   static constexpr bool changes_ends = true;   it changes the program's inputs or outputs
//
// The next members list properties (property.hpp). A target may have the first two as well.
//
//   using needs = Set<...>;         without them the file may be wrong or invalid, which is an error
//   using prefers = Set<...>;       without them the file is worse, which is a warning
//   using establishes = Set<...>;   they hold afterwards
//   using clears = Set<...>;        they may no longer hold afterwards
//
// passes/shared/setup.hpp has the members with which a pass takes part in the stock pipeline.
#pragma once

#include <lowering/ir/acceptance.hpp>
#include <lowering/ir/builder.hpp>

#include "property.hpp"

namespace lowering {

/// In `never_adds`: the pass brings back no form at all. A Lowering checks that as it runs.
struct AnyForm {};

/// In Refuse, or a target's `refuses`: all that the target lacks and no pass removes.
struct TheRest {};

namespace detail {

// clang-format off
template <class Pass> using RemovesMember = typename Pass::removes;
template <class Pass> using EmitsMember = typename Pass::emits;
template <class Pass> using MatchesMember = typename Pass::matches;
template <class Pass> using NeedsAbsentMember = typename Pass::needs_absent;
template <class Pass> using NeverAddsMember = typename Pass::never_adds;
template <class Pass> using UndoneByMember = typename Pass::undone_by;
template <class Pass> using SafeguardsMember = typename Pass::safeguards;
template <class Pass> using NeedsMember = typename Pass::needs;
template <class Pass> using PrefersMember = typename Pass::prefers;
template <class Pass> using EstablishesMember = typename Pass::establishes;
template <class Pass> using ClearsMember = typename Pass::clears;
template <class Pass> using PartsMember = typename Pass::parts;

template <class Pass> using Removes = MemberOrNone<RemovesMember, Pass>;
template <class Pass> using Emits = MemberOrNone<EmitsMember, Pass>;
template <class Pass> using Matches = MemberOr<Removes<Pass>, MatchesMember, Pass>;
template <class Pass> using NeedsAbsent = MemberOrNone<NeedsAbsentMember, Pass>;
template <class Pass> using NeverAdds = MemberOrNone<NeverAddsMember, Pass>;
template <class Pass> using UndoneBy = MemberOrNone<UndoneByMember, Pass>;
template <class Pass> using Safeguards = MemberOrNone<SafeguardsMember, Pass>;
template <class Pass> using Needs = MemberOrNone<NeedsMember, Pass>;
template <class Pass> using Prefers = MemberOrNone<PrefersMember, Pass>;
template <class Pass> using Establishes = MemberOrNone<EstablishesMember, Pass>;
template <class Pass> using Clears = MemberOrNone<ClearsMember, Pass>;
/// The passes that a pass stands for: itself, unless it wraps others.
template <class Pass> using Parts = MemberOr<Set<Pass>, PartsMember, Pass>;

// clang-format on

constexpr bool are_all_stock(Items items) {
  for (const Item& each : items) {
    if (each.is_of_a_host) return false;
  }
  return true;
}

constexpr std::uint64_t bits_of(Items items) {
  std::uint64_t bits = 0;
  for (const Item& each : items) bits |= bit_of(each.id) | bit_of(each.op);
  return bits;
}

}  // namespace detail

/// The contract of a pass as data.
struct Contract {
  std::string_view name;
  detail::Items parts, matches, removes, emits, needs_absent, never_adds, undone_by;

  detail::Properties needs = {}, prefers = {}, establishes = {}, clears = {};
  bool refuses = false, is_safeguard = false, changes_ends = false;

  bool starts_stage = false;
  detail::Items safeguards = {};               ///< of the stage that it starts
  detail::Span<const Contract*> members = {};  ///< of a group

  /// A quick filter on the ops in `removes` and `emits`. Compilers limit the steps of a constant expression.
  std::uint64_t mentions = detail::bits_of(removes) | detail::bits_of(emits);
  std::uint64_t part_bits = detail::bits_of(parts);
  bool is_stock = detail::are_all_stock(parts);
  bool rebuilds = detail::has(emits, detail::type_id<SameOps>);

  constexpr bool takes_away(const detail::Item& item) const {
    return detail::has(removes, item.id) || detail::has(removes, item.op);
  }

  /// Emitting an op brings back all of its forms, and emitting anything brings back the forms of AnyOp.
  constexpr bool brings(const detail::Item& item) const {
    const bool makes_nodes = emits.size() > (rebuilds ? 1U : 0U);
    return (item.op == detail::type_id<AnyOp> ? makes_nodes : detail::has(emits, item.op)) && !rules_out(item);
  }

  constexpr bool includes(detail::TypeId pass) const {
    return (part_bits & detail::bit_of(pass)) != 0 && detail::has(parts, pass);
  }

  constexpr bool gives(const detail::PropertyInfo& property) const {
    if (property.pass != 0) return includes(property.pass);
    if (property.removed == 0) return detail::covers(establishes, property);
    return !refuses && (mentions & detail::bit_of(property.removed)) != 0 && detail::has(removes, property.removed);
  }

  /// Other operands or arguments may give a node any form of its op. A stock pass does not know a host's op and keeps
  /// its arguments, so the forms of that are left to the check at run time.
  constexpr bool may_rebuild_as(const detail::Item& item) const {
    if (!rebuilds || !item.is_form() || item.is_kept_by_rebuilds || rules_out(item)) return false;
    return !item.is_of_a_host || !is_stock;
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
concept IsSafeguard = Pass::is_safeguard;

template <class Pass>
concept StartsStage = requires { typename Pass::safeguards; };

template <class Pass>
concept ChangesEnds = Pass::changes_ends;

template <class Pass>
constexpr Span<const Contract*> member_contracts() {
  if constexpr (requires { Pass::members; }) return Pass::members;
  return {};
}

}  // namespace detail

/// The contract that a pass declares.
template <class Pass>
inline constexpr Contract contract_of{detail::pass_name<Pass>(),
                                      detail::items_of<detail::Parts<Pass>>,
                                      detail::items_of<detail::Matches<Pass>>,
                                      detail::items_of<detail::Removes<Pass>>,
                                      detail::items_of<detail::Emits<Pass>>,
                                      detail::items_of<detail::NeedsAbsent<Pass>>,
                                      detail::items_of<detail::NeverAdds<Pass>>,
                                      detail::items_of<detail::UndoneBy<Pass>>,
                                      detail::properties_of<detail::Needs<Pass>>,
                                      detail::properties_of<detail::Prefers<Pass>>,
                                      detail::properties_of<detail::Establishes<Pass>>,
                                      detail::properties_of<detail::Clears<Pass>>,
                                      detail::IsRefusal<Pass>,
                                      detail::IsSafeguard<Pass>,
                                      detail::ChangesEnds<Pass>,
                                      detail::StartsStage<Pass>,
                                      detail::items_of<detail::Safeguards<Pass>>,
                                      detail::member_contracts<Pass>()};

/// Its name, and for a group those of its members.
inline std::string label_of(const Contract& contract) {
  List<std::string_view> members;
  for (const detail::Item& part : contract.parts) members.push_back(part.name);
  return contract.name == "Group" ? detail::text({contract.name, "(", detail::join(members), ")"})
                                  : std::string(contract.name);
}

/// Its label, and a line for each list that is not empty.
inline std::string to_string(const Contract& contract) {
  std::string said = label_of(contract) + (contract.is_safeguard ? ", a safeguard" : "");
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
  line("undone by", contract.undone_by);
  line("needs", contract.needs);
  line("prefers", contract.prefers);
  line("establishes", contract.establishes);
  line("clears", contract.clears);
  return said;
}

}  // namespace lowering

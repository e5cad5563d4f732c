// Follows contracts along a pipeline at compile time, and finds the first mistake.
//
// To learn whether an op or a form may be present at some point, walk back from there: the nearest pass that mentions
// it decides, and failing that, the source does. The same walk says whom to blame.
#pragma once

#include <vector>

#include "contract.hpp"

namespace lowering::detail {

using Contracts = Span<const Contract*>;

/// Under -fsanitize=undefined, g++ cannot compare their addresses in a constant expression.
constexpr bool are_the_same(const Contract& a, const Contract& b) {
  if (a.part_bits != b.part_bits || a.parts.size() != b.parts.size()) return false;
  for (std::size_t part = 0; part < a.parts.size(); ++part) {
    if (a.parts[part].id != b.parts[part].id) return false;
  }
  return a.name == b.name;
}

template <class... Passes>
inline constexpr std::array<const Contract*, sizeof...(Passes)> contracts_of{&contract_of<Passes>...};

enum class Fault : std::uint8_t {
  None,
  EmitsTooLate,
  RemovesTooLate,
  Cycle,
  EmittedAndLeft,
  SourceLeft,
  HiddenByRefuse,
  RebuildsTooLate,
  EstablishesTooLate,
  NeedsTooEarly,
  ClearsTooLate,
  NeverEstablished,
  NeverFires,
  SafeguardOutsideItsStage,
  Undone
};

/// Which list of whose contract has the item at fault.
enum class Listed : std::uint8_t { Source, Rejects, Emits, Removes, NeedsAbsent, Needs, Prefers, Matches, Safeguards };

struct Finding {
  Fault fault = Fault::None;
  std::size_t pass = 0, other = 0;  // the pass to move or blame, and the one that it clashes with
  Listed listed = Listed::Source;
  std::size_t owner = 0, position = 0;

  constexpr explicit operator bool() const { return fault != Fault::None; }
  constexpr bool is_leftover() const { return fault == Fault::EmittedAndLeft || fault == Fault::SourceLeft; }
};

/// Positions in the target's rejects, the source and the emits of each pass, taken as one list.
struct Leftovers {
  std::array<std::size_t, 160> positions{};
  std::size_t count = 0;
};

/// The position in `second.removes` of the first thing that `first` brings, or the end of that list.
constexpr std::size_t first_fed(const Contract& first, const Contract& second) {
  std::size_t position = 0;
  while (position < second.removes.size() && !first.brings(second.removes[position])) ++position;
  return position;
}

constexpr bool feeds(const Contract& first, const Contract& second) {
  if ((first.mentions & second.mentions) == 0 && (second.mentions & bit_of(type_id<AnyOp>)) == 0) return false;
  return first_fed(first, second) < second.removes.size();
}

class OrderCheck {
 public:
  constexpr OrderCheck(Items source, Contracts passes)
      : source_(source), passes_(passes.data()), count_(passes.size()) {
    for (const Contract* pass : passes) {
      bool may_fire = pass->matches.empty();
      for (const Item& item : pass->matches) {
        may_fire =
            may_fire || item.op == type_id<AnyOp> || origin({item.op, item.op, {}, nullptr}, active_.size()) != absent;
      }
      active_.push_back(may_fire ? 1 : 0);
      refuses_the_rest_ = refuses_the_rest_ || (pass->refuses && has(pass->removes, type_id<TheRest>));
    }
  }

  constexpr const std::vector<char>& active() const { return active_; }

  constexpr Finding first_mistake(Items accepts, Items rejects) const {
    for (std::size_t pass = 0; pass < count_; ++pass) {
      if (const Finding found = check_pass(pass)) return found;
    }
    if (const Finding found = check_gone(rejects, {}, count_, Listed::Rejects, 0)) return found;
    if (const Finding found = check_gone(source_, accepts, count_, Listed::Source, 0)) return found;
    for (std::size_t pass = 0; pass < count_; ++pass) {
      if (const Finding found = check_gone(passes_[pass]->emits, accepts, count_, Listed::Emits, pass)) return found;
    }
    return {};
  }

  /// A host's pass of which no rule can fire in any of its runs, since an earlier pass has removed what it matches.
  constexpr Finding first_idle_pass() const {
    for (std::size_t pass = 0; pass < count_; ++pass) {
      if (passes_[pass]->is_stock || passes_[pass]->refuses) continue;
      std::size_t position = 0;  // among the matches of the whole group
      for (const Contract* member : members_of(pass)) {
        if (Finding found = member->is_stock ? Finding{} : check_fires(*member, pass)) {
          found.position += position;
          return found;
        }
        position += member->matches.size();
      }
    }
    return {};
  }

  /// A form that a pass may bring back by rebuilding nodes. If it does, the node is refused at run time.
  constexpr Finding first_doubt(Items rejects) const {
    for (std::size_t pass = 0; pass < count_; ++pass) {
      if (const Finding found = check_rebuilds(passes_[pass]->needs_absent, pass, Listed::NeedsAbsent)) return found;
    }
    return check_rebuilds(rejects, count_, Listed::Rejects);
  }

  /// All that the target lacks at the end, each once.
  constexpr Leftovers leftovers(Items accepts, Items rejects) const {
    Leftovers left;
    std::vector<Item> seen(accepts.begin(), accepts.end());
    std::size_t position = 0;
    const auto look_through = [&](Items items) {
      for (const Item& item : items) {
        if (!has(seen, item.id)) {
          seen.push_back(item);
          if (is_present(item, count_) && left.count < left.positions.size()) left.positions[left.count++] = position;
        }
        ++position;
      }
    };
    look_through(rejects);
    look_through(source_);
    for (std::size_t pass = 0; pass < count_; ++pass) look_through(passes_[pass]->emits);
    return left;
  }

 private:
  static constexpr std::size_t absent = SIZE_MAX, from_source = SIZE_MAX - 1;

  /// The pass that last brought `item` in before pass `end`; or absent, or from_source.
  constexpr std::size_t origin(const Item& item, std::size_t end) const {
    const std::uint64_t bits = item.op == type_id<AnyOp> ? ~std::uint64_t{0} : bit_of(item.op);
    while (end-- > 0) {
      if ((passes_[end]->mentions & bits) == 0) continue;
      if (passes_[end]->takes_away(item)) return absent;
      if (active_[end] != 0 && passes_[end]->brings(item)) return end;
    }
    return item.op == type_id<AnyOp> || has(source_, item.op) ? from_source : absent;
  }

  constexpr bool is_present(const Item& item, std::size_t end) const {
    return item.id != type_id<SameOps> && item.id != type_id<Constant> && origin(item, end) != absent;
  }

  constexpr Contracts members_of(std::size_t pass) const {
    return passes_[pass]->members.empty() ? Contracts(passes_ + pass, 1) : passes_[pass]->members;
  }

  /// Whether `rules`, which are a part of that pass, may meet `root` there.
  constexpr bool may_meet(const Contract& rules, const Item& root, std::size_t pass) const {
    if (origin(root, pass) != absent) return true;
    for (const Contract* member : members_of(pass)) {
      if (!are_the_same(*member, rules) && member->brings(root)) return true;
    }
    const bool has_op = root.op == type_id<AnyOp> || origin({root.op, root.op, {}, nullptr}, pass) != absent;
    for (std::size_t earlier = pass; has_op && earlier-- > 0 && !passes_[earlier]->takes_away(root);) {
      if (passes_[earlier]->may_rebuild_as(root)) return true;
    }
    return false;
  }

  constexpr Finding check_fires(const Contract& rules, std::size_t pass) const {
    for (std::size_t run = 0; run < count_; ++run) {
      if (rules.parts.empty() || !passes_[run]->includes(rules.parts[0].id)) continue;
      for (const Item& root : rules.matches) {
        if (may_meet(rules, root, run)) return {};
      }
    }
    for (std::size_t earlier = pass; earlier-- > 0;) {
      for (std::size_t position = 0; position < rules.matches.size(); ++position) {
        const Item& root = rules.matches[position];
        if (passes_[earlier]->takes_away(root) && origin(root, earlier) != absent)
          return {Fault::NeverFires, pass, earlier, Listed::Matches, pass, position};
      }
    }
    return {};
  }

  constexpr Finding check_rebuilds(Items forms, std::size_t end, Listed listed) const {
    for (std::size_t position = 0; position < forms.size(); ++position) {
      const Item& form = forms[position];
      const std::size_t removal = form.is_form() ? remover(form, 0, end) : absent;
      for (std::size_t pass = end; removal != absent && --pass > removal && !passes_[pass]->takes_away(form);) {
        if (active_[pass] != 0 && passes_[pass]->may_rebuild_as(form) &&
            is_present({form.op, form.op, {}, nullptr}, pass))
          return {Fault::RebuildsTooLate, pass, removal, listed, end, position};
      }
    }
    return {};
  }

  /// The last pass in [first, end) that removes `item`, or absent.
  constexpr std::size_t remover(const Item& item, std::size_t first, std::size_t end) const {
    while (end-- > first) {
      if (has(passes_[end]->removes, item.id)) return end;
    }
    return absent;
  }

  constexpr Finding check_pass(std::size_t pass) const {
    const Contract& contract = *passes_[pass];
    for (std::size_t i = 0; contract.refuses && i < contract.removes.size(); ++i) {
      for (std::size_t other = 0; other < count_; ++other) {
        if (passes_[other]->refuses || !has(passes_[other]->removes, contract.removes[i].id)) continue;
        return {Fault::HiddenByRefuse, pass, other, Listed::Removes, pass, i};
      }
    }
    return check_gone(contract.needs_absent, {}, pass, Listed::NeedsAbsent, pass);
  }

  /// Checks that each of `items`, unless it is excused, is gone before pass `end`.
  constexpr Finding check_gone(Items items, Items excused, std::size_t end, Listed listed, std::size_t owner) const {
    for (std::size_t position = 0; position < items.size(); ++position) {
      const Item& item = items[position];
      if (item.id == type_id<SameOps> || item.id == type_id<Constant> || has(excused, item.id)) continue;
      const std::size_t from = origin(item, end);
      if (from == absent) continue;
      Finding found = blame(item, from, end);
      if (found.is_leftover() && refuses_the_rest_ && end == count_) continue;
      found.listed = listed;
      found.owner = owner;
      found.position = position;
      return found;
    }
    return {};
  }

  constexpr Finding blame(const Item& item, std::size_t from, std::size_t end) const {
    if (const std::size_t early = from == from_source ? absent : remover(item, 0, from); early != absent) {
      return {feeds(*passes_[early], *passes_[from]) ? Fault::Cycle : Fault::EmitsTooLate, from, early};
    }
    if (const std::size_t late = remover(item, end + 1, count_); late != absent)
      return {Fault::RemovesTooLate, late, end};
    return from == from_source ? Finding{Fault::SourceLeft} : Finding{Fault::EmittedAndLeft, from};
  }

  Items source_;
  const Contract* const* passes_;
  std::size_t count_;
  std::vector<char> active_;  // whether an op that the pass matches may be present when it runs
  bool refuses_the_rest_ = false;
};

}  // namespace lowering::detail

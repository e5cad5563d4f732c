// Follows contracts along a pipeline at compile time, and finds the first mistake.
//
// To learn whether an op or a form may be present at some point, walk back from there: the nearest pass that mentions
// it decides, and failing that, the source does. The same walk says whom to blame.
#pragma once

#include <vector>

#include "contract.hpp"

namespace lowering::detail {

using Contracts = std::span<const Contract* const>;

template <class... Passes>
inline constexpr std::array<const Contract*, sizeof...(Passes)> contracts_of{&contract_of<Passes>...};

enum class Fault : std::uint8_t {
  None,
  EmitsTooLate,
  RemovesTooLate,
  MustComeAfter,
  Cycle,
  EmittedAndLeft,
  SourceLeft,
  HiddenByRefuse
};

/// Which list of whose contract has the item at fault.
enum class Listed : std::uint8_t { Source, Rejects, Emits, Removes, NeedsAbsent };

struct Finding {
  Fault fault = Fault::None;
  std::size_t pass = 0, other = 0;  // the pass to move or blame, and the one that it clashes with
  Listed listed = Listed::Source;
  std::size_t owner = 0, position = 0;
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

constexpr bool names_part_of(Items passes, const Contract& contract) {
  for (const Item& pass : passes) {
    if (has(contract.parts, pass.id)) return true;
  }
  return false;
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
    }
  }

  constexpr Finding first_mistake(Items accepts, Items rejects) const {
    for (std::size_t pass = 0; pass < count_; ++pass) {
      if (const Finding found = check_pass(pass); found.fault != Fault::None) return found;
    }
    if (const Finding found = check_gone(rejects, {}, count_, Listed::Rejects, 0); found.fault != Fault::None)
      return found;
    if (const Finding found = check_gone(source_, accepts, count_, Listed::Source, 0); found.fault != Fault::None)
      return found;
    for (std::size_t pass = 0; pass < count_; ++pass) {
      const Finding found = check_gone(passes_[pass]->emits, accepts, count_, Listed::Emits, pass);
      if (found.fault != Fault::None) return found;
    }
    return {};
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

  /// The last pass in [first, end) that removes `item`, or absent.
  constexpr std::size_t remover(const Item& item, std::size_t first, std::size_t end) const {
    while (end-- > first) {
      if (has(passes_[end]->removes, item.id)) return end;
    }
    return absent;
  }

  constexpr Finding check_pass(std::size_t pass) const {
    const Contract& contract = *passes_[pass];
    for (std::size_t later = pass + 1; later < count_ && !contract.after.empty(); ++later) {
      if (names_part_of(contract.after, *passes_[later]) && !follows_one_of(pass, *passes_[later]))
        return {Fault::MustComeAfter, later, pass};
    }
    for (std::size_t i = 0; contract.refuses && i < contract.removes.size(); ++i) {
      for (std::size_t other = 0; other < count_; ++other) {
        if (passes_[other]->refuses || !has(passes_[other]->removes, contract.removes[i].id)) continue;
        return {Fault::HiddenByRefuse, pass, other, Listed::Removes, pass, i};
      }
    }
    return check_gone(contract.needs_absent, {}, pass, Listed::NeedsAbsent, pass);
  }

  /// A pass that runs twice satisfies `after` with its first run.
  constexpr bool follows_one_of(std::size_t pass, const Contract& wanted) const {
    for (std::size_t earlier = 0; earlier < pass; ++earlier) {
      if (names_part_of(wanted.parts, *passes_[earlier])) return true;
    }
    return false;
  }

  /// Checks that each of `items`, unless it is excused, is gone before pass `end`.
  constexpr Finding check_gone(Items items, Items excused, std::size_t end, Listed listed, std::size_t owner) const {
    for (std::size_t position = 0; position < items.size(); ++position) {
      const Item& item = items[position];
      if (item.id == type_id<SameOps> || item.id == type_id<Constant> || has(excused, item.id)) continue;
      const std::size_t from = origin(item, end);
      if (from == absent) continue;
      Finding found = blame(item, from, end);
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
};

template <std::size_t count>
struct Sorting {
  std::array<std::size_t, count> order{};
  bool has_cycle = false;
  std::size_t pass = 0, other = 0;  // neighbours on the cycle: `pass` must precede `other`
};

constexpr bool must_precede(const Contract& first, const Contract& second) {
  for (const Item& item : second.needs_absent) {
    if (has(first.removes, item.id)) return true;
  }
  return feeds(first, second) || (!second.after.empty() && names_part_of(second.after, first));
}

/// A topological order that keeps passes where they are as far as it can: each goes after what must precede it.
template <std::size_t count>
class Sorter {
 public:
  constexpr explicit Sorter(Contracts passes) : passes_(passes.data()) {
    for (std::size_t pass = 0; pass < count; ++pass) place(pass);
  }

  constexpr Sorting<count> result() const { return sorting_; }

 private:
  enum class Mark : std::uint8_t { New, Open, Placed };

  constexpr void place(std::size_t pass) {
    if (marks_[pass] != Mark::New) return;
    marks_[pass] = Mark::Open;
    for (std::size_t other = 0; other < count; ++other) {
      if (other == pass || marks_[other] == Mark::Placed || !must_precede(*passes_[other], *passes_[pass])) continue;
      if (marks_[other] == Mark::Open && !sorting_.has_cycle) sorting_ = {sorting_.order, true, other, pass};
      place(other);
    }
    marks_[pass] = Mark::Placed;
    sorting_.order[placed_++] = pass;
  }

  const Contract* const* passes_;
  std::array<Mark, count> marks_{};
  Sorting<count> sorting_;
  std::size_t placed_ = 0;
};

}  // namespace lowering::detail

// Follows properties along a pipeline at compile time.
//
// Walking back from a pass, the nearest one that establishes or clears a property decides whether it holds.
#pragma once

#include "safeguard_check.hpp"

namespace lowering::detail {

class PropertyCheck {
 public:
  /// `target` has what must hold at the end. `active` says which passes may fire.
  constexpr PropertyCheck(Contracts passes, const Contract& target, const std::vector<char>& active)
      : count_(passes.size()) {
    for (std::size_t pass = 0; pass < count_; ++pass) places_.push_back({passes[pass], active[pass] != 0});
    places_.push_back({&target, false});
  }

  /// The first unmet need, or the first unmet preference. What one safeguard prefers of another counts as a need.
  constexpr Finding first_mistake(Listed listed) const {
    Finding found = first_unmet(listed);
    if (!found && listed == Listed::Needs) found = first_unmet(Listed::Prefers, true);
    if (found.fault != Fault::EstablishesTooLate) return found;
    // Either pass may be the one that was misplaced. It is the later one if moving that leaves nothing to report.
    if (with_move(found.pass, found.other).is_clean()) return found;
    return {Fault::NeedsTooEarly, found.other, found.pass, found.listed, found.owner, found.position};
  }

 private:
  struct Place {
    const Contract* contract;
    bool is_active;
  };

  static constexpr std::size_t none = SIZE_MAX;

  constexpr bool is_clean() const { return !first_unmet(Listed::Needs) && !first_unmet(Listed::Prefers); }

  constexpr PropertyCheck with_move(std::size_t from, std::size_t to) const {
    PropertyCheck moved = *this;
    for (; from < to; ++from) std::swap(moved.places_[from], moved.places_[from + 1]);
    for (; from > to; --from) std::swap(moved.places_[from], moved.places_[from - 1]);
    return moved;
  }

  /// Of the first pass that lacks anything, the property that comes latest, since one move then mends them all.
  constexpr Finding first_unmet(Listed listed, bool among_safeguards = false) const {
    for (std::size_t pass = 0; pass <= count_; ++pass) {
      const Contract& contract = *places_[pass].contract;
      if (among_safeguards && !contract.is_safeguard) continue;
      const Properties wanted = listed == Listed::Needs ? contract.needs : contract.prefers;
      Finding latest;
      for (std::size_t position = 0; position < wanted.size(); ++position) {
        if (contract.gives(wanted[position])) continue;  // by another member of its group
        const Finding found = check(wanted[position], pass);
        const bool is_missing = found.fault == Fault::NeverEstablished;
        if (is_missing && listed == Listed::Prefers && wanted[position].is_about_order) continue;
        if (among_safeguards && (is_missing || !places_[found.pass].contract->is_safeguard)) continue;
        if (found && (!latest || found.pass > latest.pass))
          latest = {found.fault, found.pass, found.other, listed, pass, position};
      }
      if (latest) return latest;
    }
    return {};
  }

  constexpr Finding check(const PropertyInfo& property, std::size_t end) const {
    const Place* const places = places_.data();
    std::size_t clearer = none;
    for (std::size_t pass = end; pass-- > 0;) {
      const Contract& contract = *places[pass].contract;
      if (contract.gives(property)) return clearer == none ? Finding{} : Finding{Fault::ClearsTooLate, clearer, pass};
      if (clearer == none && places[pass].is_active && covers(contract.clears, property)) clearer = pass;
    }
    for (std::size_t pass = end + 1; pass < count_; ++pass) {
      if (places[pass].contract->gives(property)) return {Fault::EstablishesTooLate, pass, end};
    }
    return {Fault::NeverEstablished, 0, end};
  }

  std::size_t count_;
  std::vector<Place> places_;  // the passes, and then the target
};

/// What may make a file wrong or invalid, or keeps a pass from ever working.
constexpr Finding first_error(Items source, Contracts passes, Items accepts, Items rejects, const Contract& target) {
  const OrderCheck order(source, passes);
  if (const Finding found = order.first_mistake(accepts, rejects)) return found;
  if (const Finding found = first_missing_safeguard(passes)) return found;
  if (const Finding found = PropertyCheck(passes, target, order.active()).first_mistake(Listed::Needs)) return found;
  if (const Finding found = first_undone_pass(passes)) return found;
  return order.first_idle_pass();
}

/// What may make a file worse, or have a program refused.
constexpr Finding first_warning(Items source, Contracts passes, Items rejects, const Contract& target) {
  const OrderCheck order(source, passes);
  if (const Finding found = PropertyCheck(passes, target, order.active()).first_mistake(Listed::Prefers)) return found;
  return order.first_doubt(rejects);
}

}  // namespace lowering::detail

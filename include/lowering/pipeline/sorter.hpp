// Sorts passes by their contracts, at compile time.
#pragma once

#include "safeguard_check.hpp"

namespace lowering::detail {

template <std::size_t count>
struct Sorting {
  std::array<std::size_t, count> order{};
  bool has_cycle = false;
  std::size_t pass = 0, other = 0;  // neighbours on the cycle: `pass` must precede `other`
};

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

  /// A pass that stands later need not move if another run already does what it is wanted for, or mends what it does.
  constexpr bool must_precede(std::size_t first, std::size_t second) const {
    const Contract &early = *passes_[first], &late = *passes_[second];
    if ((!late.undone_by.empty() && undoes(early, late)) || (!early.is_stock && starves(second, first))) return true;
    for (const Item& item : late.needs_absent) {
      const auto removes_it = [&](const Contract& each) { return has(each.removes, item.id); };
      if (removes_it(early) && (first < second || !any_in(0, second, removes_it))) return true;
    }
    return feeds_for_good(first, second) || serves(first, second, late.needs) || serves(first, second, late.prefers) ||
           clears_for_good(first, second);
  }

  /// Whether the pass `remover` leaves nothing for the rules of a host's pass that removes nothing itself.
  constexpr bool starves(std::size_t remover, std::size_t pass) const {
    const Contract& rules = *passes_[pass];
    if (!rules.removes.empty() || rules.matches.empty()) return false;
    for (const Item& root : rules.matches) {
      const auto brings_it = [&](const Contract& each) { return each.brings(root); };
      if (!passes_[remover]->takes_away(root) || any_in(remover + 1, count, brings_it)) return false;
    }
    return true;
  }

  constexpr bool feeds_for_good(std::size_t first, std::size_t second) const {
    if (!feeds(*passes_[first], *passes_[second])) return false;
    if (first < second) return true;
    for (const Item& item : passes_[second]->removes) {
      const auto removes_it = [&](const Contract& each) { return each.takes_away(item); };
      if (passes_[first]->brings(item) && !any_in(second + 1, count, removes_it)) return true;
    }
    return false;
  }

  constexpr bool serves(std::size_t first, std::size_t second, Properties wanted) const {
    for (const PropertyInfo& property : wanted) {
      const auto establishes_it = [&](const Contract& each) { return each.gives(property); };
      if (establishes_it(*passes_[first]) && (first < second || !any_in(0, first, establishes_it))) return true;
    }
    return false;
  }

  constexpr bool clears_for_good(std::size_t first, std::size_t second) const {
    for (const PropertyInfo& property : passes_[first]->clears) {
      const auto establishes_it = [&](const Contract& each) { return each.gives(property); };
      if (establishes_it(*passes_[second]) && !any_in(second + 1, count, establishes_it)) return true;
    }
    return false;
  }

  template <class Condition>
  constexpr bool any_in(std::size_t first, std::size_t end, const Condition& holds) const {
    while (first < end && !holds(*passes_[first])) ++first;
    return first < end;
  }

  constexpr void place(std::size_t pass) {
    if (marks_[pass] != Mark::New) return;
    marks_[pass] = Mark::Open;
    for (std::size_t other = 0; other < count; ++other) {
      if (other == pass || marks_[other] == Mark::Placed || !must_precede(other, pass)) continue;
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

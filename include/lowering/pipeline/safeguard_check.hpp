// Checks at compile time that each stage still has its safeguards, and that no later pass undoes one.
#pragma once

#include "order_check.hpp"

namespace lowering::detail {

constexpr Finding first_missing_safeguard(Contracts passes) {
  for (std::size_t start = 0; start < passes.size(); ++start) {
    const Items safeguards = passes[start]->safeguards;
    for (std::size_t position = 0; position < safeguards.size(); ++position) {
      bool is_there = false;
      for (std::size_t pass = start + 1; !is_there && pass < passes.size() && !passes[pass]->starts_stage; ++pass)
        is_there = passes[pass]->includes(safeguards[position].id);
      if (!is_there) return {Fault::SafeguardOutsideItsStage, start, start, Listed::Safeguards, start, position};
    }
  }
  return {};
}

constexpr bool undoes(const Contract& later, const Contract& earlier) {
  for (const Item& pass : earlier.undone_by) {
    if (later.includes(pass.id)) return true;
  }
  return false;
}

/// Only the last run of a pass counts, since that one does its work again.
constexpr Finding first_undone_pass(Contracts passes) {
  for (std::size_t pass = 0; pass < passes.size(); ++pass) {
    if (passes[pass]->undone_by.empty()) continue;
    for (std::size_t later = passes.size() - 1; later > pass && !are_the_same(*passes[later], *passes[pass]); --later) {
      if (undoes(*passes[later], *passes[pass])) return {Fault::Undone, later, pass};
    }
  }
  return {};
}

}  // namespace lowering::detail

// Arithmetic on sizes that have symbols.
#pragma once

#include "size.hpp"

namespace lowering {

namespace detail {

inline Int evaluate(const Atom& atom, const Bindings& bindings) {
  if (atom.kind == Atom::Kind::Symbol) {
    const auto bound = bindings.find(atom.key);
    require(bound != bindings.end(), {"no input gives the size ", atom.key, " a value"});
    return bound->second;
  }
  const Int left = atom.left.evaluate(bindings);
  const Int right = atom.right.evaluate(bindings);
  if (atom.kind == Atom::Kind::FloorDiv) return floor_quotient(left, right);
  return atom.kind == Atom::Kind::Min ? std::min(left, right) : std::max(left, right);
}

}  // namespace detail

LOWERING_INLINE Size::Size(Int offset, List<detail::Term> terms) : offset_(offset) {
  List<detail::Term> merged;  // sorted by key
  for (detail::Term& term : terms) {
    detail::require_in_reach(term.factors.length() <= limits::size_terms,
                             {"a size has more than ", limits::size_terms, " factors"});
    std::sort(term.factors.begin(), term.factors.end(), [](const auto& a, const auto& b) { return a->key < b->key; });
    detail::require_in_reach(merged.length() <= 2 * limits::size_terms,
                             {"a size has more than ", limits::size_terms, " terms"});
    if (term.coefficient == 0) continue;
    term.key.clear();
    for (const auto& factor : term.factors) term.key += (term.key.empty() ? "" : "*") + factor->key;
    Int place = 0;
    while (place < merged.length() && merged[place].key < term.key) ++place;
    if (term.factors.empty()) {
      offset_ = detail::checked_add(offset_, term.coefficient);
    } else if (place < merged.length() && merged[place].key == term.key) {
      merged[place].coefficient = detail::checked_add(merged[place].coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
      for (Int i = merged.length() - 1; i > place; --i) std::swap(merged[i], merged[i - 1]);
    }
  }
  terms = std::move(merged);
  terms.erase_if([](const detail::Term& term) { return term.coefficient == 0; });
  detail::require_in_reach(terms.length() <= limits::size_terms,
                           {"a size has more than ", limits::size_terms, " terms"});
  if (!terms.empty()) terms_ = new detail::SharedTerms{std::move(terms)};
}

LOWERING_INLINE Size::Size(detail::Atom atom)
    : Size(0, {{1, {std::make_shared<const detail::Atom>(std::move(atom))}, {}}}) {}

LOWERING_INLINE Size Size::symbol(std::string name, Int in_example, Range range) {
  return Size(detail::Atom{detail::Atom::Kind::Symbol, std::move(name), range, in_example});
}

LOWERING_INLINE Size Size::add(const Size& a, const Size& b) {
  return {detail::checked_add(a.offset_, b.offset_), a.terms() + b.terms()};
}

LOWERING_INLINE Size Size::multiply(const Size& a, const Size& b) {
  List<detail::Term> products;
  for (const detail::Term& left : a.terms() + List<detail::Term>{{a.offset_, {}, {}}}) {
    for (const detail::Term& right : b.terms() + List<detail::Term>{{b.offset_, {}, {}}}) {
      products.push_back({detail::checked_mul(left.coefficient, right.coefficient), left.factors + right.factors, {}});
    }
  }
  return {0, std::move(products)};
}

LOWERING_INLINE Int Size::evaluate(const Bindings* bindings) const {
  Int sum = offset_;
  for (const detail::Term& term : terms_->list) {
    Int value = term.coefficient;
    for (const auto& atom : term.factors) {
      value = detail::checked_mul(value, bindings != nullptr ? detail::evaluate(*atom, *bindings) : atom->in_example);
    }
    sum = detail::checked_add(sum, value);
  }
  return sum;
}

LOWERING_INLINE Range Size::range() const {
  Range sum{static_cast<double>(offset_), static_cast<double>(offset_)};
  for (const detail::Term& term : terms()) {
    Range value{static_cast<double>(term.coefficient), static_cast<double>(term.coefficient)};
    for (const auto& atom : term.factors) value = detail::times(value, atom->range);
    sum = {sum.low + value.low, sum.high + value.high};
  }
  return sum;
}

LOWERING_INLINE std::optional<Size> Size::divided_exactly(const detail::Term& divisor) const {
  List<detail::Term> quotient = terms();
  for (detail::Term& term : quotient) {
    const Int coefficient = detail::floor_quotient(term.coefficient, divisor.coefficient);
    if (detail::checked_mul(coefficient, divisor.coefficient) != term.coefficient) return std::nullopt;
    term.coefficient = coefficient;
    for (const auto& atom : divisor.factors) {
      const auto same = [&](const auto& factor) { return factor->key == atom->key; };
      const auto found = std::find_if(term.factors.begin(), term.factors.end(), same);
      if (found == term.factors.end()) return std::nullopt;
      term.factors = term.factors.dropping(found - term.factors.begin());
    }
  }
  if (divisor.factors.empty()) return Size(detail::floor_quotient(offset_, divisor.coefficient), quotient);
  return offset_ == 0 ? std::optional(Size(0, quotient)) : std::nullopt;
}

LOWERING_INLINE std::string to_string(const Size& size) {
  std::string said;
  const auto append = [&](Int coefficient, const std::string& factors) {
    if (!said.empty() && coefficient >= 0) said += "+";
    if (coefficient != 1 || factors.empty()) said += std::to_string(coefficient) + (factors.empty() ? "" : "*");
    said += factors;
  };
  for (const detail::Term& term : size.terms()) append(term.coefficient, term.key);
  if (size.offset_ != 0 || said.empty()) append(size.offset_, "");
  return said;
}

LOWERING_INLINE Size floor_div(const Size& a, const Size& b) {
  if (a.is_fixed() && b.is_fixed()) return detail::floor_quotient(a.offset_, b.offset_);
  if (b.is_fixed() || (b.offset_ == 0 && b.terms_->list.size() == 1)) {
    if (auto exact = a.divided_exactly(b.is_fixed() ? detail::Term{b.offset_, {}, {}} : b.terms_->list.front()))
      return *exact;
  }
  const Int in_example = detail::floor_quotient(a.in_example(), b.in_example());
  if (b * in_example == a) return in_example;
  Range range;
  if (b.range().low > 0) {
    range = detail::times(a.range(), {1 / b.range().high, 1 / b.range().low});
    range = {std::floor(range.low), std::ceil(range.high)};
  }
  return Size(
      detail::Atom{detail::Atom::Kind::FloorDiv, detail::text({"((", a, ")//(", b, "))"}), range, in_example, a, b});
}

LOWERING_INLINE Size min(const Size& a, const Size& b) {
  if (never_above(a, b)) return a;
  if (never_above(b, a)) return b;
  const Range range{std::min(a.range().low, b.range().low), std::min(a.range().high, b.range().high)};
  const Int in_example = std::min(a.in_example(), b.in_example());
  return Size(detail::Atom{detail::Atom::Kind::Min, detail::text({"min(", a, ",", b, ")"}), range, in_example, a, b});
}

LOWERING_INLINE Size max(const Size& a, const Size& b) {
  if (never_above(a, b)) return b;
  if (never_above(b, a)) return a;
  const Range range{std::max(a.range().low, b.range().low), std::max(a.range().high, b.range().high)};
  const Int in_example = std::max(a.in_example(), b.in_example());
  return Size(detail::Atom{detail::Atom::Kind::Max, detail::text({"max(", a, ",", b, ")"}), range, in_example, a, b});
}

LOWERING_INLINE List<std::string> symbols_of(const Size& size) {
  List<std::string> names;
  for (const detail::Term& term : size.terms()) {
    for (const auto& atom : term.factors) {
      const bool is_symbol = atom->kind == detail::Atom::Kind::Symbol;
      names.append(is_symbol ? List<std::string>{atom->key} : symbols_of(atom->left) + symbols_of(atom->right));
    }
  }
  return names;
}

}  // namespace lowering

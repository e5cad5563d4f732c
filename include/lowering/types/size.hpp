// A size is a number, or an expression over the symbols of a program with dynamic shapes.
//
// Expressions are polynomials in canonical order, so equal ones compare equal. What is not polynomial (a floor
// division, a minimum, a maximum) is an atom, like a symbol. Known gap: no identity that relates two atoms is used.
#pragma once

#include <algorithm>
#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "../support/limits.hpp"
#include "dtype.hpp"

namespace lowering {

/// The value of each symbol, by name.
using Bindings = std::map<std::string, Int, std::less<>>;

/// Inclusive bounds, which may be infinite.
struct Range {
  double low = -infinity, high = infinity;
  bool operator==(const Range&) const = default;
};

namespace detail {

struct Atom;

struct Term {
  Int coefficient = 1;
  List<std::shared_ptr<const Atom>> factors;
  std::string key;  // the factors' text
};

/// It counts its owners itself, so that a size takes two words, and copying a fixed one compiles to next to nothing.
struct SharedTerms {
  List<Term> list;
  mutable std::atomic<Int> owners = 0;

  [[gnu::cold, gnu::noinline]] friend void intrusive_ptr_add_ref(const SharedTerms* terms) noexcept { ++terms->owners; }
  [[gnu::cold, gnu::noinline]] friend void intrusive_ptr_release(const SharedTerms* terms) noexcept {
    if (--terms->owners == 0) delete terms;
  }
};

}  // namespace detail

/// The length of an axis: a number, or a polynomial over symbols.
class Size {
 public:
  Size(Int number = 0) : offset_(number) {}

  /// A dynamic size, with its value in the example that the program was exported with.
  static Size symbol(std::string name, Int in_example, Range range = {1, infinity});

  bool is_fixed() const { return !terms_; }

  /// The number. Throws for a symbolic size, which makes a rule decline.
  Int fixed() const {
    detail::require_in_reach(is_fixed(),
                             {"it needs a fixed size, but ", *this, " is dynamic; fix it with --dim INPUT:AXIS=N"});
    return offset_;
  }

  /// Its value in the example. That may serve a cost estimate, a limit or a check, but never a decision about values.
  Int in_example() const { return is_fixed() ? offset_ : evaluate(nullptr); }
  Int evaluate(const Bindings& bindings) const { return is_fixed() ? offset_ : evaluate(&bindings); }
  Range range() const;

  /// The expression is offset() plus the sum of terms().
  Int offset() const { return offset_; }
  List<detail::Term> terms() const { return terms_ ? terms_->list : List<detail::Term>{}; }

  friend Size operator+(const Size& a, const Size& b) {
    return a.is_fixed() && b.is_fixed() ? Size(detail::checked_add(a.offset_, b.offset_)) : add(a, b);
  }
  [[gnu::noinline]] friend Size operator-(const Size& a, const Size& b) {
    return b.is_fixed() ? a + detail::checked_mul(b.offset_, -1) : add(a, multiply(b, -1));
  }
  friend Size operator*(const Size& a, const Size& b) {
    return a.is_fixed() && b.is_fixed() ? Size(detail::checked_mul(a.offset_, b.offset_)) : multiply(a, b);
  }
  friend bool operator==(const Size& a, const Size& b) {
    return a.offset_ == b.offset_ && (a.terms_ == b.terms_ || have_same_terms(a, b));
  }

  friend Size floor_div(const Size& a, const Size& b);
  friend Size min(const Size& a, const Size& b);
  friend Size max(const Size& a, const Size& b);
  friend std::string to_string(const Size& size);

 private:
  [[gnu::cold]] Size(Int offset, List<detail::Term> terms);
  explicit Size(detail::Atom atom);
  // Symbolic sizes are rare, so their arithmetic stays out of line, where it is compiled once.
  [[gnu::cold]] static Size add(const Size& a, const Size& b);
  [[gnu::cold]] static Size multiply(const Size& a, const Size& b);
  [[gnu::cold]] static bool have_same_terms(const Size& a, const Size& b) { return (a - b).is_fixed(); }
  std::optional<Size> divided_exactly(const detail::Term& divisor) const;
  Int evaluate(const Bindings* bindings) const;

  Int offset_;
  boost::intrusive_ptr<const detail::SharedTerms> terms_;
};

namespace detail {

template <>
inline constexpr Int kept_inline<Size> = 4;

struct Atom {
  enum class Kind : std::uint8_t { Symbol, FloorDiv, Min, Max };
  Kind kind;
  std::string key;
  Range range;
  Int in_example = 0;
  Size left = 0, right = 0;
};

inline Range times(Range a, Range b) {
  const auto corner = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({corner(a.low, b.low), corner(a.low, b.high), corner(a.high, b.low), corner(a.high, b.high)});
  return {low, high};
}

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

inline Size::Size(Int offset, List<detail::Term> terms) : offset_(offset) {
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

inline Size::Size(detail::Atom atom) : Size(0, {{1, {std::make_shared<const detail::Atom>(std::move(atom))}, {}}}) {}

inline Size Size::symbol(std::string name, Int in_example, Range range) {
  return Size(detail::Atom{detail::Atom::Kind::Symbol, std::move(name), range, in_example});
}

inline Size Size::add(const Size& a, const Size& b) {
  return {detail::checked_add(a.offset_, b.offset_), a.terms() + b.terms()};
}

inline Size Size::multiply(const Size& a, const Size& b) {
  List<detail::Term> products;
  for (const detail::Term& left : a.terms() + List<detail::Term>{{a.offset_, {}, {}}}) {
    for (const detail::Term& right : b.terms() + List<detail::Term>{{b.offset_, {}, {}}}) {
      products.push_back({detail::checked_mul(left.coefficient, right.coefficient), left.factors + right.factors, {}});
    }
  }
  return {0, std::move(products)};
}

inline Int Size::evaluate(const Bindings* bindings) const {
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

inline Range Size::range() const {
  Range sum{static_cast<double>(offset_), static_cast<double>(offset_)};
  for (const detail::Term& term : terms()) {
    Range value{static_cast<double>(term.coefficient), static_cast<double>(term.coefficient)};
    for (const auto& atom : term.factors) value = detail::times(value, atom->range);
    sum = {sum.low + value.low, sum.high + value.high};
  }
  return sum;
}

inline std::optional<Size> Size::divided_exactly(const detail::Term& divisor) const {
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

inline std::string to_string(const Size& size) {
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

/// The quotient, rounded down.
inline Size floor_div(const Size& a, const Size& b) {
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

/// True only if a <= b for every value of the symbols.
inline bool never_above(const Size& a, const Size& b) {
  return a.is_fixed() && b.is_fixed() ? a.offset() <= b.offset() : (b - a).range().low >= 0;
}

/// The smaller of two sizes. If that cannot be proved of either, the result is an atom that stands for the minimum.
inline Size min(const Size& a, const Size& b) {
  if (never_above(a, b)) return a;
  if (never_above(b, a)) return b;
  const Range range{std::min(a.range().low, b.range().low), std::min(a.range().high, b.range().high)};
  const Int in_example = std::min(a.in_example(), b.in_example());
  return Size(detail::Atom{detail::Atom::Kind::Min, detail::text({"min(", a, ",", b, ")"}), range, in_example, a, b});
}

/// The larger of two sizes. If that cannot be proved of either, the result is an atom that stands for the maximum.
inline Size max(const Size& a, const Size& b) {
  if (never_above(a, b)) return b;
  if (never_above(b, a)) return a;
  const Range range{std::max(a.range().low, b.range().low), std::max(a.range().high, b.range().high)};
  const Int in_example = std::max(a.in_example(), b.in_example());
  return Size(detail::Atom{detail::Atom::Kind::Max, detail::text({"max(", a, ",", b, ")"}), range, in_example, a, b});
}

/// The name of each symbol in it, as often as it occurs.
inline List<std::string> symbols_of(const Size& size) {
  List<std::string> names;
  for (const detail::Term& term : size.terms()) {
    for (const auto& atom : term.factors) {
      const bool is_symbol = atom->kind == detail::Atom::Kind::Symbol;
      names.append(is_symbol ? List<std::string>{atom->key} : symbols_of(atom->left) + symbols_of(atom->right));
    }
  }
  return names;
}

/// Rounds up, for a positive divisor.
inline Size ceil_div(const Size& a, const Size& b) { return floor_div(a + b - 1, b); }

/// True only if they are equal for every value of the symbols. It is what == on sizes and shapes means.
inline bool provably_equal(const Size& a, const Size& b) { return a == b; }

/// For checks that reject what cannot be right, such as a shape rule's. It proves nothing of other sizes, so no rewrite
/// may depend on it.
inline bool equal_in_example(const Size& a, const Size& b) { return a.in_example() == b.in_example(); }

}  // namespace lowering

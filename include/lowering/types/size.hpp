// A size is a number, or an expression over the symbols of a program with dynamic shapes.
//
// Expressions are polynomials in canonical order, so equal ones compare equal. What is not polynomial (a floor
// division, a minimum, a maximum) is an atom, like a symbol. Known gap: no identity that relates two atoms is used.
#pragma once

#include <algorithm>
#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <lowering/support/limits.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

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

}  // namespace detail

std::string to_string(const Size& size);

/// The quotient, rounded down.
Size floor_div(const Size& a, const Size& b);

/// True only if a <= b for every value of the symbols.
inline bool never_above(const Size& a, const Size& b) {
  return a.is_fixed() && b.is_fixed() ? a.offset() <= b.offset() : (b - a).range().low >= 0;
}

/// The smaller of two sizes. If that cannot be proved of either, the result is an atom that stands for the minimum.
Size min(const Size& a, const Size& b);

/// The larger of two sizes. If that cannot be proved of either, the result is an atom that stands for the maximum.
Size max(const Size& a, const Size& b);

/// The name of each symbol in it, as often as it occurs.
List<std::string> symbols_of(const Size& size);

/// Rounds up, for a positive divisor.
inline Size ceil_div(const Size& a, const Size& b) { return floor_div(a + b - 1, b); }

/// True only if they are equal for every value of the symbols. It is what == on sizes and shapes means.
inline bool provably_equal(const Size& a, const Size& b) { return a == b; }

/// For checks that reject what cannot be right, such as a shape rule's. It proves nothing of other sizes, so no rewrite
/// may depend on it.
inline bool equal_in_example(const Size& a, const Size& b) { return a.in_example() == b.in_example(); }

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "size-inl.hpp"
#endif

#pragma once

#include <lowering/ir/expression.hpp>

#include "binary.hpp"
#include "unary.hpp"

namespace lowering {

/// Elementwise arithmetic in the usual notation. Its type lists the ops that it makes, so a builder takes it only if
/// its pass may emit them. Operands have one dtype, and a number takes that of the other operand.
///
///     const Formula x = swish->self;
///     return b(x * clamp(x + 3, {0, 6}) / 6);
///
/// A part that has a name is made once, however often it is used.
template <class Ops = Set<>>
class Formula : public detail::Expression {
 public:
  using ops = Ops;

  Formula(Value x) : Expression(x) {}
  Formula(List<Expression> terms, Step step) : Expression(std::move(terms), std::move(step)) {}
};

Formula(Value) -> Formula<>;

}  // namespace lowering

namespace lowering::detail {

template <class Term>
concept IsFormula = std::is_base_of_v<Expression, Term> && requires { typename Term::ops; };

template <class... Terms>
concept HasFormula = (IsFormula<Terms> || ...);

template <class Term>
using OpsMember = typename Term::ops;

/// `Known`, and then those ops of the sets that it lacks. Each operator asks for this, and mp_unique is slow to
/// compile.
template <class Known, class... Sets>
struct Gathered {
  using type = Known;
};

template <class Known, class... Sets>
struct Gathered<Known, Set<>, Sets...> : Gathered<Known, Sets...> {};

template <class... Known, class Op, class... Rest, class... Sets>
struct Gathered<Set<Known...>, Set<Op, Rest...>, Sets...>
    : Gathered<std::conditional_t<(__is_same(Known, Op) || ...), Set<Known...>, Set<Known..., Op>>, Set<Rest...>,
               Sets...> {};

template <class Op, class... Terms>
using FormulaOf = Formula<typename Gathered<Flat<Set<Op>>, MemberOrNone<OpsMember, Terms>...>::type>;

inline Expression term(const Expression& x) { return x; }
inline Expression term(const Operand& x) { return Expression(x); }

template <class Op>
Value make_unary(AnyBuilder b, const List<Operand>& x) {
  return b.make<Op>({x[0].tensor()});
}

template <class Op>
Value make_binary(AnyBuilder b, const List<Operand>& x) {
  return b.make<Op>(tensor_pair(b, x[0], x[1]));
}

inline Value make_choice(AnyBuilder b, const List<Operand>& x) { return where(b, x[0].tensor(), x[1], x[2]); }

}  // namespace lowering::detail

namespace lowering {

/// Any op of one tensor, or of two, as a Formula.
template <class Op, detail::IsFormula X>
detail::FormulaOf<Op, X> applied(const X& x) {
  return {{x}, &detail::make_unary<Op>};
}

template <class Op, class X, class Y>
  requires detail::HasFormula<X, Y>
detail::FormulaOf<Op, X, Y> applied(const X& x, const Y& y) {
  return {{detail::term(x), detail::term(y)}, &detail::make_binary<Op>};
}

// clang-format off
/// For each element, x + y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator+(const X& x, const Y& y) { return applied<Add>(x, y); }
/// For each element, x - y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator-(const X& x, const Y& y) { return applied<Sub>(x, y); }
/// For each element, x * y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator*(const X& x, const Y& y) { return applied<Mul>(x, y); }
/// For each element, x / y, of floats.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator/(const X& x, const Y& y) { return applied<Div>(x, y); }
/// For each element, whether x is less than y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator<(const X& x, const Y& y) { return applied<Less>(x, y); }
/// For each element, whether x is at most y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator<=(const X& x, const Y& y) { return applied<LessEqual>(x, y); }
/// For each element, whether x is greater than y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator>(const X& x, const Y& y) { return applied<Greater>(x, y); }
/// For each element, whether x is at least y.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator>=(const X& x, const Y& y) { return applied<GreaterEqual>(x, y); }
/// For each element, whether both hold.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator&&(const X& x, const Y& y) { return applied<LogicalAnd>(x, y); }
/// For each element, whether either holds.
template <class X, class Y> requires detail::HasFormula<X, Y>
auto operator||(const X& x, const Y& y) { return applied<LogicalOr>(x, y); }
// clang-format on

/// For each element, whether x equals y. It is not spelled `==`, which asks whether two Values are the same.
template <class X, class Y>
  requires detail::HasFormula<X, Y>
auto equal(const X& x, const Y& y) {
  return applied<Equal>(x, y);
}

/// x where the condition holds, and y elsewhere. One of the two must be a tensor.
template <detail::IsFormula Condition, class X, class Y>
detail::FormulaOf<Where, Condition, X, Y> where(const Condition& condition, const X& x, const Y& y) {
  return {{condition, detail::term(x), detail::term(y)}, &detail::make_choice};
}

/// x, brought within the bounds.
template <detail::IsFormula X>
detail::FormulaOf<Clamp, X> clamp(const X& x, Range bounds) {
  return {{x}, [bounds](AnyBuilder b, const List<Operand>& all) { return clamp(b, all[0].tensor(), bounds); }};
}

/// x in another dtype.
template <detail::IsFormula X>
detail::FormulaOf<Cast, X> cast(const X& x, DType dtype) {
  return {{x}, [dtype](AnyBuilder b, const List<Operand>& all) { return cast(b, all[0].tensor(), dtype); }};
}

/// c[0] + c[1] x + c[2] x^2 + ...
template <detail::IsFormula X>
detail::FormulaOf<Set<Add, Mul>, X> polynomial(const X& x, const Reals& coefficients) {
  return {{x}, [coefficients](AnyBuilder b, const List<Operand>& all) {
            return polynomial(b, all[0].tensor(), coefficients);
          }};
}

}  // namespace lowering

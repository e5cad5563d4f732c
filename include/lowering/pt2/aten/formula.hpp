// Elementwise arithmetic in the usual notation, with PyTorch's broadcasting and promotion.
//
//     const Formula gap = abs(x - y);
//     const Value loss = where(gap < 1, gap * gap / 2, gap - 0.5)(b);
#pragma once

#include <lowering/ir/expression.hpp>

#include "common.hpp"

namespace lowering::detail::aten {

class Formula : public Expression {
 public:
  /// A tensor, a number or a size.
  template <std::convertible_to<Operand> Leaf>
  Formula(const Leaf& leaf) : Expression(Operand(leaf)) {}

  /// `step` gets the values of `terms`.
  Formula(const List<Formula>& terms, Step step) : Expression({terms.begin(), terms.end()}, std::move(step)) {}

  Value operator()(AnyBuilder b) const { return as_tensor(b, operand(b), operand(b).dtype()); }

  friend Formula operator&&(const Formula& x, const Formula& y) { return {{x, y}, &on_promoted<LogicalAnd>}; }
  friend Formula operator||(const Formula& x, const Formula& y) { return {{x, y}, &on_promoted<LogicalOr>}; }
  friend Formula operator!(const Formula& x) { return {{x}, &on_one<LogicalNot>}; }

  template <class Op>
  static Value on_one(AnyBuilder b, const List<Operand>& x) {
    return b.make<Op>({as_tensor(b, x[0], x[0].dtype())});
  }

  template <class Op>
  static Value on_promoted(AnyBuilder b, const List<Operand>& x) {
    return promoted(b, {x[0], x[1]}, &make_pair_op<Op>);
  }
};

template <class Op>
Formula applied(const Formula& x) {
  return {{x}, &Formula::on_one<Op>};
}

template <class Op>
Formula applied(const Formula& x, const Formula& y) {
  return {{x, y}, &Formula::on_promoted<Op>};
}

inline Formula operator-(const Formula& x) { return applied<Neg>(x); }
inline Formula operator+(const Formula& x, const Formula& y) { return applied<Add>(x, y); }
inline Formula operator-(const Formula& x, const Formula& y) { return applied<Sub>(x, y); }
inline Formula operator*(const Formula& x, const Formula& y) { return applied<Mul>(x, y); }
inline Formula operator/(const Formula& x, const Formula& y) { return applied<Div>(x, y); }
inline Formula operator<(const Formula& x, const Formula& y) { return applied<Less>(x, y); }
inline Formula operator>(const Formula& x, const Formula& y) { return applied<Greater>(x, y); }
inline Formula operator<=(const Formula& x, const Formula& y) { return applied<LessEqual>(x, y); }
inline Formula operator>=(const Formula& x, const Formula& y) { return applied<GreaterEqual>(x, y); }

// Not == and !=, which on two Values ask whether they are the same node's.
inline Formula equal(const Formula& x, const Formula& y) { return applied<Equal>(x, y); }
inline Formula not_equal(const Formula& x, const Formula& y) { return applied<NotEqual>(x, y); }

inline Formula maximum(const Formula& x, const Formula& y) { return applied<Maximum>(x, y); }
inline Formula minimum(const Formula& x, const Formula& y) { return applied<Minimum>(x, y); }
inline Formula pow(const Formula& x, const Formula& y) { return applied<Pow>(x, y); }
inline Formula abs(const Formula& x) { return applied<Abs>(x); }
inline Formula exp(const Formula& x) { return applied<Exp>(x); }
inline Formula log(const Formula& x) { return applied<Log>(x); }
inline Formula sqrt(const Formula& x) { return applied<Sqrt>(x); }
inline Formula floor(const Formula& x) { return applied<Floor>(x); }
inline Formula round(const Formula& x) { return applied<Round>(x); }
inline Formula square(const Formula& x) { return x * x; }

/// Of integers, toward zero.
inline Formula quotient(const Formula& x, const Formula& y) { return applied<TruncDiv>(x, y); }

inline Formula where(const Formula& condition, const Formula& x, const Formula& y) {
  return {{condition, x, y}, [](AnyBuilder b, const List<Operand>& all) {
            const DType dtype = result_dtype({all[1], all[2]});
            return b.make<Where>({as_bool(b, all[0]), as_tensor(b, all[1], dtype), as_tensor(b, all[2], dtype)});
          }};
}

inline Formula cast(const Formula& x, DType dtype) {
  return {{x}, [dtype](AnyBuilder b, const List<Operand>& all) { return as_tensor(b, all[0], dtype); }};
}

/// As a float of at least 32 bits, which is how PyTorch computes functions of real numbers.
inline Formula real(const Operand& x) { return cast(x, promote(x.dtype(), DType::Float32)); }

/// No axes means all.
template <class Op>
Formula reduced(const Formula& x, const Ints& axes = {}, bool keepdim = false) {
  return {{x}, [axes, keepdim](AnyBuilder b, const List<Operand>& all) {
            return b.make<Op>({all[0].tensor(), axes, keepdim});
          }};
}

inline Formula sum(const Formula& x, const Ints& axes = {}, bool keepdim = false) {
  return reduced<Sum>(x, axes, keepdim);
}

/// How many of `holds` are true, in int32.
inline Formula count(const Formula& holds, const Ints& axes = {}, bool keepdim = false) {
  return sum(cast(holds, DType::Int32), axes, keepdim);
}

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline Formula is_nan(const Formula& x) { return not_equal(x, x); }
inline Formula is_infinite(const Formula& x) { return equal(abs(x), infinity); }
inline Formula trunc(const Formula& x) { return where(x < 0, applied<Ceil>(x), floor(x)); }

/// Keeps a NaN, which some runtimes' maximum does not.
inline Formula at_least(const Formula& x, const Formula& bound) { return where(x < bound, bound, x); }
inline Formula at_most(const Formula& x, const Formula& bound) { return where(x > bound, bound, x); }

/// True for -0 too.
inline Formula has_sign_bit(const Formula& x) { return x < 0 || 1 / x < 0; }
inline Formula negated_if(const Formula& condition, const Formula& x) { return where(condition, -x, x); }

/// The formula's value, in the dtype that PyTorch gave the result.
inline Value as_recorded(const Speller& b, const Formula& x, Int result = 0) {
  return cast(b, x(b), b.recorded(result).dtype);
}

/// The same, and in that result's shape.
inline Value shaped_as_recorded(const Speller& b, const Formula& x, Int result = 0) {
  return reshape(b, as_recorded(b, x, result), b.recorded(result).shape);
}

template <Formula (*function)(const Formula&)>
Value of_real(const SelfArgs& args, const Speller& b) {
  return as_recorded(b, function(real(args.self)));
}

template <Formula (*function)(const Formula&, const Formula&)>
Value of_reals(const PairArgs& args, const Speller& b) {
  const DType dtype = promote(b.recorded().dtype, DType::Float32);
  return as_recorded(b, function(cast(args.self, dtype), cast(args.other, dtype)));
}

/// For a spelling whose temporary is far larger than its operands.
inline constexpr Int most_working_elements = 1 << 26;

inline void require_affordable(const Size& elements) {
  require(elements.in_example() <= most_working_elements,
          {"it would work on ", elements, " elements at once, and the limit is ", most_working_elements,
           "; apply it to smaller pieces"});
}

}  // namespace lowering::detail::aten

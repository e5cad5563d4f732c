// Functions of two or three elements, with broadcasting.
//
// Operands share one dtype. AddTensor and PowScalar alone follow PyTorch's promotion, and passes remove them.
#pragma once

#include <lowering/ir/broadcast.hpp>

#include "unary.hpp"

namespace lowering {

/// Two tensors of one dtype, which broadcast.
struct BinaryArgs {
  Value self, other;
};

namespace detail {

enum class Takes : std::uint8_t { Anything, Floats, Integers, Bools };

inline Type binary_type(Value left, Value right, Takes takes = Takes::Anything) {
  require_same_dtype(left, right);
  if (takes == Takes::Floats) require_float(left);
  if (takes == Takes::Integers) require(is_integer(left.dtype()), {"it takes integers, not ", left.dtype()});
  if (takes == Takes::Bools) require(left.dtype() == DType::Bool, {"it takes bools, not ", left.dtype()});
  return {left.dtype(), broadcast(left.shape(), right.shape())};
}

inline Tensor combine(const Tensor& self, const Tensor& other, Tensor result, double (*on_reals)(double, double),
                      Int (*on_integers)(Int, Int)) {
  const Broadcast x(self, result.shape()), y(other, result.shape());
  const Int count = result.count();
  Int* const cells = result.cells();
  if (is_float(self.dtype()) && result.dtype() == DType::Float32) {  // nearly all that is folded
    for (Int i = 0; i < count; ++i)
      cells[i] = std::bit_cast<Int>(round_to(DType::Float32, on_reals(x.real(i), y.real(i))));
  } else if (is_float(self.dtype())) {
    for (Int i = 0; i < count; ++i) result.set_real(i, on_reals(x.real(i), y.real(i)));
  } else {
    for (Int i = 0; i < count; ++i) result.set_integer(i, on_integers(x.integer(i), y.integer(i)));
  }
  return result;
}

/// `Op` gives `static double of(double, double)`, `static Int of_integers(Int, Int)` or both, as `takes` needs.
template <class Op, Takes takes = Takes::Anything>
struct Binary {
  using Args = BinaryArgs;
  static constexpr Layout layout = Layout::Pointwise;
  static constexpr double (*of)(double, double) = nullptr;
  static constexpr Int (*of_integers)(Int, Int) = nullptr;

  static Type infer(const Args& args) { return binary_type(args.self, args.other, takes); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return combine(e[args.self], e[args.other], e.result(), Op::of, Op::of_integers);
  }
};

/// to[i] = Op(to[i], from[j])
template <class Op>
void accumulate(Tensor& to, Int i, const Tensor& from, Int j) {
  is_float(to.dtype()) ? to.set_real(i, Op::of(to.real(i), from.real(j)))
                       : to.set_integer(i, Op::of_integers(to.integer(i), from.integer(j)));
}

template <class Relation>
struct Comparison : Binary<Comparison<Relation>> {
  static Type infer(const BinaryArgs& args) { return {DType::Bool, binary_type(args.self, args.other).shape}; }
  static double of(double x, double y) { return Relation{}(x, y) ? 1 : 0; }
  static Int of_integers(Int x, Int y) { return Relation{}(x, y) ? 1 : 0; }
};

}  // namespace detail

/// x + y, for operands of one dtype. Integers wrap round.
struct Add : detail::Binary<Add> {
  static constexpr bool commutes = true;
  static double of(double x, double y) { return x + y; }
  static Int of_integers(Int x, Int y) { return static_cast<Int>(detail::modular(x) + detail::modular(y)); }
};

/// x - y, for operands of one dtype. Integers wrap round.
struct Sub : detail::Binary<Sub> {
  static double of(double x, double y) { return x - y; }
  static Int of_integers(Int x, Int y) { return static_cast<Int>(detail::modular(x) - detail::modular(y)); }
};

/// x * y, for operands of one dtype. Integers wrap round.
struct Mul : detail::Binary<Mul> {
  static constexpr bool commutes = true;
  static double of(double x, double y) { return x * y; }
  static Int of_integers(Int x, Int y) { return static_cast<Int>(detail::modular(x) * detail::modular(y)); }
};

/// x / y, for floats.
struct Div : detail::Binary<Div, detail::Takes::Floats> {
  static double of(double x, double y) { return x / y; }
};

/// The quotient of integers, rounded towards minus infinity.
struct FloorDiv : detail::Binary<FloorDiv, detail::Takes::Integers> {
  static Int of_integers(Int x, Int y) { return detail::floor_quotient(x, y); }
};

/// The quotient of integers, rounded towards zero.
struct TruncDiv : detail::Binary<TruncDiv, detail::Takes::Integers> {
  static Int of_integers(Int x, Int y) { return y == 0 || y == -1 ? detail::floor_quotient(x, y) : x / y; }
};

/// x to the power y, for floats, as std::pow computes it.
struct Pow : detail::Binary<Pow, detail::Takes::Floats> {
  static double of(double x, double y) { return std::pow(x, y); }
};

/// A power whose base is known to be above zero.
struct PowOfPositive : Pow {};

/// NaN wins.
struct Maximum : detail::Binary<Maximum> {
  static constexpr bool commutes = true;
  static double of(double x, double y) { return std::isnan(y) ? y : std::max(x, y); }
  static Int of_integers(Int x, Int y) { return std::max(x, y); }
};

/// NaN wins.
struct Minimum : detail::Binary<Minimum> {
  static constexpr bool commutes = true;
  static double of(double x, double y) { return std::isnan(y) ? y : std::min(x, y); }
  static Int of_integers(Int x, Int y) { return std::min(x, y); }
};

/// Whether both bools are true.
struct LogicalAnd : detail::Binary<LogicalAnd, detail::Takes::Bools> {
  static constexpr bool commutes = true;
  static Int of_integers(Int x, Int y) { return x & y; }
};

/// Whether either bool is true.
struct LogicalOr : detail::Binary<LogicalOr, detail::Takes::Bools> {
  static constexpr bool commutes = true;
  static Int of_integers(Int x, Int y) { return x | y; }
};

/// Gives bools. NaN equals nothing.
struct Equal : detail::Comparison<std::equal_to<>> {
  static constexpr bool commutes = true;
};
/// Gives bools. NaN differs from itself.
struct NotEqual : detail::Comparison<std::not_equal_to<>> {
  static constexpr bool commutes = true;
};
/// Gives bools.
struct Less : detail::Comparison<std::less<>> {};
/// Gives bools.
struct LessEqual : detail::Comparison<std::less_equal<>> {};
/// Gives bools.
struct Greater : detail::Comparison<std::greater<>> {};
/// Gives bools.
struct GreaterEqual : detail::Comparison<std::greater_equal<>> {};

/// A condition, and the tensors to take where it holds and where it does not.
struct WhereArgs {
  Value condition, self, other;
};

/// `self` where the condition holds, and `other` elsewhere.
struct Where {
  using Args = WhereArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) {
    require(args.condition.dtype() == DType::Bool, {"its condition must be bool, not ", args.condition.dtype()});
    return {args.self.dtype(), broadcast(args.condition.shape(), detail::binary_type(args.self, args.other).shape)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor result = e.result();
    const detail::Broadcast condition(e[args.condition], result.shape());
    const detail::Broadcast chosen(e[args.self], result.shape()), other(e[args.other], result.shape());
    Int* const cells = result.cells();
    for (Int i = 0, count = result.count(); i < count; ++i)
      cells[i] = (condition.cell(i) != 0 ? chosen : other).cell(i);
    return result;
  }
};

/// The dtype that PyTorch computes in. Tensors with axes outrank those without, which outrank numbers, unless the
/// lesser operand is of a higher kind (float above integer above bool).
inline DType result_dtype(const List<Operand>& operands) {
  std::array<std::optional<DType>, 3> by_standing;
  for (const Operand& operand : operands) {
    std::size_t standing = 2;
    if (operand.is_tensor()) standing = operand.tensor().rank() > 0 ? 0 : 1;
    by_standing[standing] = promote(by_standing[standing].value_or(DType::Bool), operand.dtype());
  }
  const auto kind = [](DType dtype) { return int{dtype != DType::Bool} + int{is_float(dtype)}; };
  DType result = DType::Bool;
  for (const std::optional<DType>& dtype : by_standing) {
    if (dtype && kind(*dtype) > kind(result)) result = *dtype;
  }
  return result;
}

/// PyTorch's operands of a sum, which may be numbers, and the factor of the second.
struct AddTensorArgs {
  Value self, other;
  Scalar alpha = 1;
};

/// self + alpha * other, as torch.add.
struct AddTensor {
  using Args = AddTensorArgs;

  static Type infer(const Args& args) {
    return {result_dtype({args.self, args.other}), broadcast(args.self.shape(), args.other.shape())};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor result = e.result();
    const Tensor alpha = Tensor::of_scalar(args.alpha, result.dtype());
    const Tensor scaled = detail::combine(e[args.other].cast(result.dtype()), alpha, result, Mul::of, Mul::of_integers);
    return detail::combine(e[args.self].cast(result.dtype()), scaled, result, Add::of, Add::of_integers);
  }
};

/// Two terms, and the bounds of their sum.
struct ClampedAddArgs {
  Value self, other;
  Range bounds;
};

/// An addition with its activation fused.
struct ClampedAdd {
  using Args = ClampedAddArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) { return detail::binary_type(args.self, args.other, detail::Takes::Floats); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::clamped(detail::combine(e[args.self], e[args.other], e.result(), Add::of, Add::of_integers),
                           args.bounds);
  }
};

/// A tensor, and the number to raise it to.
struct PowScalarArgs {
  Value self;
  Scalar exponent;
};

/// PyTorch's power with a number as its exponent.
struct PowScalar {
  using Args = PowScalarArgs;

  static Type infer(const Args& args) {
    const DType dtype = result_dtype({args.self, args.exponent});
    require(args.exponent.real() >= 0 || is_float(dtype), {"an integer cannot be raised to a negative power"});
    return {dtype, args.self.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor result = e.result();
    const DType wide = is_float(result.dtype()) ? DType::Float64 : DType::Int64;
    return detail::combine(e[args.self].cast(wide), Tensor::of_scalar(args.exponent, wide), result, Pow::of, &power);
  }

 private:
  static Int power(Int base, Int exponent) {
    Int result = 1;
    for (; exponent > 0; exponent /= 2) {
      if (exponent % 2 == 1) result = Mul::of_integers(result, base);
      base = Mul::of_integers(base, base);
    }
    return result;
  }
};

/// The four basic operations.
using Arithmetic = Set<Add, Sub, Mul, Div>;
/// The ops that compare two tensors and give bools.
using Comparisons = Set<Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual>;
/// The elementwise ops of two or three tensors that a program may come with.
using BinaryOps = Set<Arithmetic, Comparisons, FloorDiv, TruncDiv, Pow, Maximum, Minimum, LogicalAnd, LogicalOr, Where,
                      AddTensor, PowScalar>;

// Helpers. A number becomes a constant of the other operand's dtype.

namespace detail {

inline BinaryArgs tensor_pair(const BuilderCore& b, const Operand& x, const Operand& y) {
  const DType dtype = x.is_tensor() ? x.dtype() : y.dtype();
  const auto tensor = [&](const Operand& each) {
    return each.is_tensor() ? each.tensor() : b.scalar(each.number(), dtype);
  };
  return {tensor(x), tensor(y)};
}

template <class Op>
Value made(Builder<Op> b, const Operand& x, const Operand& y) {
  return b.template make<Op>(tensor_pair(b, x, y));
}

}  // namespace detail

/// Makes x + y.
inline Value add(Builder<Add> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x - y.
inline Value sub(Builder<Sub> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x * y.
inline Value mul(Builder<Mul> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x / y, of floats.
inline Value div(Builder<Div> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes the quotient of integers, rounded down.
inline Value floor_div(Builder<FloorDiv> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes the quotient of integers, rounded toward zero.
inline Value trunc_div(Builder<TruncDiv> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x to the power of y.
inline Value pow(Builder<Pow> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes the larger of each pair.
inline Value maximum(Builder<Maximum> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes the smaller of each pair.
inline Value minimum(Builder<Minimum> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x and y.
inline Value logical_and(Builder<LogicalAnd> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x or y.
inline Value logical_or(Builder<LogicalOr> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x == y.
inline Value equal(Builder<Equal> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x != y.
inline Value not_equal(Builder<NotEqual> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x < y.
inline Value less(Builder<Less> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x <= y.
inline Value less_equal(Builder<LessEqual> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x > y.
inline Value greater(Builder<Greater> b, const Operand& x, const Operand& y) { return detail::made(b, x, y); }

/// Makes x >= y.
inline Value greater_equal(Builder<GreaterEqual> b, const Operand& x, const Operand& y) {
  return detail::made(b, x, y);
}

/// Makes Where, of tensors or numbers.
inline Value where(Builder<Where> b, Value condition, const Operand& x, const Operand& y) {
  const BinaryArgs choices = detail::tensor_pair(b, x, y);
  return b.make<Where>({condition, choices.self, choices.other});
}

namespace detail {

/// An attention mask in which no row hides everything, since a softmax would make NaN of that. Such a row wants zeros,
/// which multiplying by `gate` gives. Layers share both, and so need no select, which delegates often lack.
struct OpenedMask {
  Value mask, gate;

  OpenedMask(Builder<Where> b, Value additive, Value row_is_open)
      : mask(where(b, row_is_open, additive, 0)), gate(where(b, row_is_open, b.scalar(1, additive.dtype()), 0)) {}
};

}  // namespace detail

/// x * factor, or x itself for a factor of 1.
inline Value scale(Builder<Mul> b, Value x, const Scalar& factor) { return factor.is(1) ? x : mul(b, x, factor); }

/// Reverses the order of the values, exactly and without overflow.
inline Value order_reversed(Builder<Set<Neg, Sub, LogicalNot>> b, Value x) {
  if (x.dtype() == DType::Bool) return logical_not(b, x);
  return is_float(x.dtype()) ? b.make<Neg>({x}) : sub(b, -1, x);
}

/// c[0] + c[1] x + c[2] x^2 + ..., by Horner's rule. Takes at least two coefficients.
inline Value polynomial(Builder<Set<Add, Mul>> b, Value x, const Reals& coefficients) {
  Value sum = mul(b, x, coefficients.back());
  for (Int power = coefficients.length() - 2; power > 0; --power) sum = mul(b, add(b, sum, coefficients[power]), x);
  return add(b, sum, coefficients[0]);
}

}  // namespace lowering

// The operators and functions that patterns are written in. op<Op>(operands...) matches any other op.
#pragma once

#include <lowering/ir/pattern.hpp>

#include "binary.hpp"

namespace lowering::pattern {

inline Pattern maximum(const Pattern& x, const Pattern& y) {
  return op<Maximum>(x, y);
}  ///< Matches the larger of two.
inline Pattern minimum(const Pattern& x, const Pattern& y) {
  return op<Minimum>(x, y);
}  ///< Matches the smaller of two.

inline Pattern operator+(const Pattern& x, const Pattern& y) { return op<Add>(x, y); }  ///< Matches a sum.
inline Pattern operator-(const Pattern& x, const Pattern& y) { return op<Sub>(x, y); }  ///< Matches a difference.
inline Pattern operator*(const Pattern& x, const Pattern& y) { return op<Mul>(x, y); }  ///< Matches a product.
inline Pattern operator/(const Pattern& x, const Pattern& y) { return op<Div>(x, y); }  ///< Matches a quotient.

inline Pattern neg(const Pattern& x) { return op<Neg>(x); }                ///< Matches -x.
inline Pattern exp(const Pattern& x) { return op<Exp>(x); }                ///< Matches e to the x.
inline Pattern log(const Pattern& x) { return op<Log>(x); }                ///< Matches a natural logarithm.
inline Pattern sqrt(const Pattern& x) { return op<Sqrt>(x); }              ///< Matches a square root.
inline Pattern rsqrt(const Pattern& x) { return op<Rsqrt>(x); }            ///< Matches 1 / sqrt(x) as one op.
inline Pattern reciprocal(const Pattern& x) { return op<Reciprocal>(x); }  ///< Matches 1 / x as one op.
inline Pattern tanh(const Pattern& x) { return op<Tanh>(x); }              ///< Matches a hyperbolic tangent.
inline Pattern sigmoid(const Pattern& x) { return op<Sigmoid>(x); }        ///< Matches 1 / (1 + exp(-x)) as one op.
inline Pattern erf(const Pattern& x) { return op<Erf>(x); }                ///< Matches the error function.

/// Matches x to exactly that power.
inline Pattern pow(const Pattern& x, double exponent) {
  return op<PowScalar>(x).where([=](Value power) { return Match<PowScalar>(power.node())->exponent.is(exponent); });
}

/// Matches a clamp with exactly those bounds.
inline Pattern clamp(const Pattern& x, Range bounds) {
  return op<Clamp>(x).where([=](Value clamped) { return Match<Clamp>(clamped.node())->bounds == bounds; });
}

/// x + y, also as it is imported, before DecomposeAddTensor.
inline Pattern imported_add(const Pattern& x, const Pattern& y) {
  const auto is_unscaled = [](Value sum) { return Match<AddTensor>(sum.node())->alpha.is(1); };
  return either(x + y, op<AddTensor>(x, y).where(is_unscaled), op<AddTensor>(y, x).where(is_unscaled));
}

}  // namespace lowering::pattern

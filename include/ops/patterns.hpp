// The operators and functions that patterns are written in. op<Op>(operands...) matches any other op.
#pragma once

#include "../lowering/ir/pattern.hpp"
#include "binary.hpp"

namespace lowering::pattern {

inline Pattern add(const Pattern& x, const Pattern& y) { return op<Add>(x, y); }
inline Pattern sub(const Pattern& x, const Pattern& y) { return op<Sub>(x, y); }
inline Pattern mul(const Pattern& x, const Pattern& y) { return op<Mul>(x, y); }
inline Pattern div(const Pattern& x, const Pattern& y) { return op<Div>(x, y); }
inline Pattern maximum(const Pattern& x, const Pattern& y) { return op<Maximum>(x, y); }
inline Pattern minimum(const Pattern& x, const Pattern& y) { return op<Minimum>(x, y); }

inline Pattern operator+(const Pattern& x, const Pattern& y) { return add(x, y); }
inline Pattern operator-(const Pattern& x, const Pattern& y) { return sub(x, y); }
inline Pattern operator*(const Pattern& x, const Pattern& y) { return mul(x, y); }
inline Pattern operator/(const Pattern& x, const Pattern& y) { return div(x, y); }

inline Pattern neg(const Pattern& x) { return op<Neg>(x); }
inline Pattern exp(const Pattern& x) { return op<Exp>(x); }
inline Pattern log(const Pattern& x) { return op<Log>(x); }
inline Pattern sqrt(const Pattern& x) { return op<Sqrt>(x); }
inline Pattern rsqrt(const Pattern& x) { return op<Rsqrt>(x); }
inline Pattern reciprocal(const Pattern& x) { return op<Reciprocal>(x); }
inline Pattern tanh(const Pattern& x) { return op<Tanh>(x); }
inline Pattern sigmoid(const Pattern& x) { return op<Sigmoid>(x); }
inline Pattern erf(const Pattern& x) { return op<Erf>(x); }

inline Pattern pow(const Pattern& x, double exponent) {
  return op<PowScalar>(x).where([=](Value power) { return Match<PowScalar>(power.node())->exponent.is(exponent); });
}

inline Pattern clamp(const Pattern& x, Range bounds) {
  return op<Clamp>(x).where([=](Value clamped) { return Match<Clamp>(clamped.node())->bounds == bounds; });
}

/// x + y, also as it is imported, before DecomposeAddTensor.
inline Pattern imported_add(const Pattern& x, const Pattern& y) {
  const auto is_unscaled = [](Value sum) { return Match<AddTensor>(sum.node())->alpha.is(1); };
  return either(x + y, op<AddTensor>(x, y).where(is_unscaled), op<AddTensor>(y, x).where(is_unscaled));
}

}  // namespace lowering::pattern

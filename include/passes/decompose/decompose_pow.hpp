// Powers.
#pragma once

#include "lower_pow2_to_mul.hpp"

namespace lowering {

/// Roots and small whole powers have cheaper and more exact spellings than pow.
struct DecomposePowScalar {
  using removes = Set<PowScalar>;
  using emits = Set<Mul, Cast, Sqrt, Rsqrt, Reciprocal, Pow, Expand, Reshape>;
  using needs_absent = Set<Pow2>;

  Value operator()(Match<PowScalar> power, Builder<emits> b) const {
    const Value x = cast(b, power->self, power.result().dtype());
    const double exponent = power->exponent.real();
    if (exponent == 0) return full(b, x.shape(), 1, x.dtype());
    if (exponent == 0.5) return b.make<Sqrt>({x});
    if (exponent == -0.5) return b.make<Rsqrt>({x});
    if (is_float(x.dtype()) && (exponent != std::floor(exponent) || std::abs(exponent) > 8)) return pow(b, x, exponent);
    const Value magnitude = by_squaring(b, x, std::abs(power->exponent.integer()));
    return exponent < 0 ? b.make<Reciprocal>({magnitude}) : magnitude;
  }

 private:
  static Value by_squaring(Builder<Mul> b, Value x, Int exponent) {
    if (exponent == 1) return x;
    const Value half = by_squaring(b, x, exponent / 2);
    const Value even = mul(b, half, half);
    return exponent % 2 == 0 ? even : mul(b, even, x);
  }
};

/// For targets whose pow is defined only for finite operands and a positive base.
struct DecomposePow {
  using removes = Set<Pow>;
  using emits = Set<PowOfPositive, Abs, Floor, Mul, Where, Equal, Greater>;
  using prefers = TypesAssigned;

  Value operator()(Match<Pow> power, Builder<emits> b) const {
    const Formula x = power->self, y = power->other;
    const DType dtype = power->self.dtype();
    const Formula of_magnitude = of_nonnegative(b, b(applied<Abs>(x)), y);
    const auto is_whole = [](const auto& v) { return equal(applied<Floor>(v), v); };
    const auto if_whole = where(is_whole(y * 0.5), 1, b.scalar(-1, dtype));
    const auto if_fractional = where(equal(x, -infinity), 1, b.scalar(std::numeric_limits<double>::quiet_NaN(), dtype));
    const auto of_negative = of_magnitude * where(is_whole(y), if_whole, if_fractional);
    return b(where(equal(y, 0), 1, where(0 > x, of_negative, of_magnitude)));
  }

 private:
  static Value of_nonnegative(Builder<emits> b, const Formula<>& x, const Formula<>& y) {
    const auto base = where(x > 0, where(infinity > x, x, 1), 1);
    const auto has_finite_exponent = infinity > applied<Abs>(y);
    const auto plain = applied<PowOfPositive>(base, where(has_finite_exponent, y, 0));
    // With a base of 0 or anything infinite, only the sign of y log(x) counts.
    const auto growth = y * where(1 > x, -1, x);
    const auto limit = where(growth > 0, infinity, where(0 > growth, 0, growth));
    const auto power = where(equal(base, x), where(has_finite_exponent, plain, limit), limit);
    return b(where(equal(x, 1), 1, power));
  }
};

}  // namespace lowering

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

/// For targets whose pow is defined only for a positive base.
struct DecomposePow {
  using removes = Set<Pow>;
  using emits = Set<PowOfPositive, Abs, Floor, Mul, Where, Equal, Greater>;

  Value operator()(Match<Pow> power, Builder<emits> b) const {
    const Value x = power->self, y = power->other;
    const auto constant = [&](double number) { return b.scalar(number, x.dtype()); };
    const auto is_whole = [&](Value v) { return equal(b, b.make<Floor>({v}), v); };
    const Value magnitude = b.make<Abs>({x});
    const Value is_positive = greater(b, magnitude, 0);
    const Value plain = b.make<PowOfPositive>({where(b, is_positive, magnitude, 1), y});

    const Value of_zero = where(b, greater(b, y, 0), 0, constant(infinity));
    const Value of_zero_or_nan = where(b, equal(b, x, 0), of_zero, x);
    const Value sign = where(b, is_whole(mul(b, y, 0.5)), 1, constant(-1));
    const Value of_negative = mul(b, plain, where(b, is_whole(y), sign, std::numeric_limits<double>::quiet_NaN()));
    const Value signed_power = where(b, greater(b, 0, x), of_negative, plain);
    return where(b, equal(b, y, 0), 1, where(b, is_positive, signed_power, of_zero_or_nan));
  }
};

}  // namespace lowering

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
    const Value x = power->self, y = power->other;
    const auto is_whole = [&](Value v) { return equal(b, b.make<Floor>({v}), v); };
    const Value of_magnitude = of_nonnegative(b, b.make<Abs>({x}), y);
    const Value if_whole = where(b, is_whole(mul(b, y, 0.5)), 1, b.scalar(-1, x.dtype()));
    const Value if_fractional =
        where(b, equal(b, x, -infinity), 1, b.scalar(std::numeric_limits<double>::quiet_NaN(), x.dtype()));
    const Value of_negative = mul(b, of_magnitude, where(b, is_whole(y), if_whole, if_fractional));
    const Value signed_power = where(b, greater(b, 0, x), of_negative, of_magnitude);
    return where(b, equal(b, y, 0), 1, signed_power);
  }

 private:
  static Value of_nonnegative(Builder<emits> b, Value x, Value y) {
    const Value finite = where(b, greater(b, infinity, x), x, 1), base = where(b, greater(b, x, 0), finite, 1);
    const Value has_finite_exponent = greater(b, infinity, b.make<Abs>({y}));
    const Value plain = b.make<PowOfPositive>({base, where(b, has_finite_exponent, y, 0)});
    // With a base of 0 or anything infinite, only the sign of y log(x) counts.
    const Value growth = mul(b, y, where(b, greater(b, 1, x), -1, x));
    const Value unless_growing = where(b, greater(b, 0, growth), 0, growth);
    const Value limit = where(b, greater(b, growth, 0), infinity, unless_growing);
    const Value of_finite = where(b, has_finite_exponent, plain, limit);
    const Value power = where(b, equal(b, base, x), of_finite, limit);
    return where(b, equal(b, x, 1), 1, power);
  }
};

/// For a target with no power at all.
struct DecomposePowOfPositive {
  using removes = Set<PowOfPositive>;
  using emits = Set<Exp, Log, Mul>;
  using only_for = Set<PowerWithoutKernel>;

  Value operator()(Match<PowOfPositive> power, Builder<emits> b) const {
    return b.make<Exp>({mul(b, power->other, b.make<Log>({power->self}))});
  }
};

}  // namespace lowering

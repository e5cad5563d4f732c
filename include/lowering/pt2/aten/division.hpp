// Division with rounding, and remainders. A quotient that is off by one ulp must not make these off by a whole step.
#pragma once

#include "formula.hpp"

namespace lowering::detail::aten {

inline bool is_power_of_two(const Operand& x) {
  int exponent = 0;
  return !x.is_tensor() && x.number().is_fixed() && std::frexp(x.number().real(), &exponent) == 0.5;
}

/// A rounded quotient of float32 has no use for a remainder beyond this.
inline constexpr int usual_quotient_bits = 36;

/// Long division in digits of 12 bits, by the two halves of the divisor, so that no product is rounded. The remainder
/// is exact while the quotient is below 2^bits. Beyond that, it is the remainder of a number within an ulp of x.
inline Formula exact_fmod(const Formula& x, const Formula& y, int bits) {
  constexpr int digit_bits = 12;
  const double scale = bits > usual_quotient_bits ? 0.5 : 1;  // so that a digit which is rounded up cannot overflow
  const Formula divisor = abs(y) * scale;
  const Formula small = divisor * 0x1p-13, smeared = small * 4097;  // Veltkamp's split, scaled not to overflow
  const Formula high = (smeared - (smeared - small)) * 0x1p13, low = divisor - high;
  Formula rest = abs(x) * scale;
  for (int place = std::max(bits - 1, 0) / digit_bits; place >= 0; --place) {
    const double unit = std::ldexp(1, place * digit_bits);
    const Formula digit = floor(rest / divisor * (1 / unit) + 0.5) * unit;
    rest = rest - digit * high - digit * low;
  }
  const Formula of_sizes = where(divisor > 0, where(rest < 0, rest + divisor, rest) * (1 / scale), not_a_number);
  return where(abs(x) < abs(y), x, negated_if(x < 0, of_sizes));
}

/// The operands of a division, in the dtype that it is computed in.
struct Division {
  DType dtype;
  Formula x, y;
  bool only_scales;
  int quotient_bits;

  explicit Division(const PairArgs& args)
      : dtype(widened(result_dtype({args.self, args.other}))),
        x(cast(args.self, dtype)),
        y(cast(args.other, dtype)),
        only_scales(is_power_of_two(args.other)),
        quotient_bits(most_quotient_bits(args)) {}

  /// Has the sign of x.
  Formula fmod() const { return is_float(dtype) ? float_fmod(quotient_bits) : x - quotient(x, y) * y; }

  /// Has the sign of y.
  Formula remainder() const {
    if (is_float(dtype) && only_scales) return x - floor(x / y) * y;
    const Formula rest = fmod();
    return rest + where(opposes_divisor(rest), y, 0);
  }

  Formula truncated() const {
    if (!is_float(dtype)) return quotient(x, y);
    const Formula ratio = x / y;
    return only_scales ? trunc(ratio) : where(equal(float_fmod(bits_for_rounding()), 0), round(ratio), trunc(ratio));
  }

  Formula floored() const {
    if (!is_float(dtype)) return applied<FloorDiv>(x, y);
    if (only_scales) return floor(x / y);
    const Formula rest = float_fmod(bits_for_rounding());
    return where(equal(y, 0), x / y, round((x - rest) / y) - opposes_divisor(rest));
  }

 private:
  static DType widened(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

  /// As far as the dtype of the dividend and a constant divisor tell.
  static int most_quotient_bits(const PairArgs& args) {
    constexpr int of_any_float32 = 128;
    const bool is_known = !args.other.is_tensor() && args.other.number().is_fixed();
    const double ratio = is_known ? highest_of(args.self.dtype()) / std::abs(args.other.number().real()) : infinity;
    return std::isnormal(ratio) ? std::min(std::ilogb(ratio) + 1, of_any_float32) : of_any_float32;
  }

  int bits_for_rounding() const { return dtype == DType::Float64 ? 60 : usual_quotient_bits; }
  Formula float_fmod(int bits) const { return only_scales ? x - trunc(x / y) * y : exact_fmod(x, y, bits); }
  Formula opposes_divisor(const Formula& rest) const { return where(y < 0, 0 < rest, rest < 0); }
};

template <Formula (Division::*part)() const>
Value divided(const PairArgs& args, const Speller& b) {
  return as_recorded(b, (Division(args).*part)());
}

struct DivArgs {
  Operand self, other;
  std::string rounding_mode;
};

inline Value spell_div(const DivArgs& args, const Speller& b) {
  const PairArgs pair{args.self, args.other};
  if (args.rounding_mode == "trunc") return divided<&Division::truncated>(pair, b);
  if (args.rounding_mode == "floor") return divided<&Division::floored>(pair, b);
  require(args.rounding_mode.empty(), {"rounding_mode='", args.rounding_mode, "' is unknown"});
  return in_dtype(b, pair, floating(result_dtype({args.self, args.other})), &make_pair_op<Div>);
}

/// Euclid's algorithm, for as many steps as neighbouring Fibonacci numbers take: 1.44 a bit.
inline Formula gcd(const PairArgs& args, DType dtype) {
  Formula x = abs(cast(args.self, dtype)), y = abs(cast(args.other, dtype));
  for (Int step = 0; step < bits_of(dtype) * 3 / 2; ++step) {
    const Formula divisor = maximum(y, 1);
    const Formula rest = x - quotient(x, divisor) * divisor;
    x = where(y > 0, y, x);
    y = rest;
  }
  return x;
}

inline Value spell_lcm(const PairArgs& args, const Speller& b) {
  const Formula common = maximum(gcd(args, b.recorded().dtype), 1);
  return as_recorded(b, abs(quotient(args.self, common) * args.other));
}

template <class Deferred = void>
void add_division(Registry& r) {
  r.add("div divide true_divide", &spell_div);
  r.add("floor_divide", &divided<&Division::floored>);
  r.add("fmod", &divided<&Division::fmod>);
  r.add("remainder", &divided<&Division::remainder>);
  r.add("gcd", [](const PairArgs& args, const Speller& b) { return gcd(args, b.recorded().dtype)(b); });
  r.add("lcm", &spell_lcm);
}

}  // namespace lowering::detail::aten

// Signs, tests for special values, and the compound elementwise operators.
#pragma once

#include "formula.hpp"

namespace lowering::detail::aten {

inline Value spell_sign(const SelfArgs& args, const Speller& b) {
  if (args.self.dtype() == DType::Bool) return args.self;
  return (cast(args.self > 0, args.self.dtype()) - (args.self < 0))(b);
}

inline Formula copysign(const Formula& x, const Formula& y) { return negated_if(has_sign_bit(y), abs(x)); }
inline Formula is_finite(const Formula& x) { return abs(x) < infinity; }
inline Formula is_plus_infinity(const Formula& x) { return equal(x, infinity); }
inline Formula is_minus_infinity(const Formula& x) { return equal(x, -infinity); }
inline Formula angle(const Formula& x) { return where(is_nan(x), x, (x < 0) * std::numbers::pi); }
inline Formula fraction(const Formula& x) { return x - trunc(x); }
inline Formula radians(const Formula& x) { return x * (std::numbers::pi / 180); }
inline Formula degrees(const Formula& x) { return x * (180 / std::numbers::pi); }

struct RoundArgs {
  Value self;
  Int decimals = 0;
};

inline Value spell_round(const RoundArgs& args, const Speller& b) {
  if (!is_float(args.self.dtype())) return args.self;
  if (args.decimals == 0) return b.make<Round>({args.self});
  const double unit = std::pow(10.0, std::abs(static_cast<double>(args.decimals)));
  const Formula x = real(args.self);
  return as_recorded(b, args.decimals > 0 ? round(x * unit) / unit : round(x / unit) * unit);
}

struct NanToNumArgs {
  Value self;
  std::optional<double> nan, posinf, neginf;
};

inline Value spell_nan_to_num(const NanToNumArgs& args, const Speller& b) {
  const Value x = args.self;
  if (!is_float(x.dtype())) return x;
  const Formula capped = where(is_plus_infinity(x), args.posinf.value_or(highest_of(x.dtype())), x);
  const Formula finite = where(is_minus_infinity(x), args.neginf.value_or(lowest_of(x.dtype())), capped);
  return where(is_nan(x), args.nan.value_or(0), finite)(b);
}

struct IsCloseArgs {
  Value self, other;
  double rtol = 1e-5, atol = 1e-8;
  bool equal_nan = false;
};

inline Value spell_isclose(const IsCloseArgs& args, const Speller& b) {
  const Formula x = real(args.self), y = real(args.other);
  const Formula is_near = is_finite(x) && is_finite(y) && abs(x - y) <= abs(y * args.rtol) + args.atol;
  const Formula is_close = equal(args.self, args.other) || is_near;
  return (args.equal_nan ? is_close || (is_nan(x) && is_nan(y)) : is_close)(b);
}

/// Exact at both ends.
inline Formula lerp(const Formula& start, const Formula& end, const Formula& weight) {
  const Formula span = end - start;
  return where(abs(weight) < 0.5, start + weight * span, end - span * (1 - weight));
}

struct LerpArgs {
  Value self, end;
  Operand weight;
};

struct AddCombinedArgs {
  Value self, tensor1, tensor2;
  Scalar value = 1;
};

struct HeavisideArgs {
  Value self, values;
};

template <class Deferred = void>
void add_pointwise(Registry& r) {
  r.add("sign sgn", &spell_sign);
  r.add("signbit", &of_real<has_sign_bit>);
  r.add("copysign", &of_reals<copysign>);
  r.add("angle", &of_real<angle>);
  r.add("heaviside", [](const HeavisideArgs& args, const Speller& b) {
    return as_recorded(b, where(equal(args.self, 0), args.values, args.self > 0));
  });

  r.add("isnan", &of_real<is_nan>);
  r.add("isinf", &of_real<is_infinite>);
  r.add("isfinite", &of_real<is_finite>);
  r.add("isposinf", &of_real<is_plus_infinity>);
  r.add("isneginf", &of_real<is_minus_infinity>);
  r.add("isreal", [](const SelfArgs& args, const Speller& b) { return full(b, args.self.shape(), true, DType::Bool); });
  r.add("isclose", &spell_isclose);
  r.add("nan_to_num", &spell_nan_to_num);
  r.add("fmax", [](const PairArgs& args, const Speller& b) {
    return where(args.self > args.other || is_nan(args.other), args.self, args.other)(b);
  });
  r.add("fmin", [](const PairArgs& args, const Speller& b) {
    return where(args.self < args.other || is_nan(args.other), args.self, args.other)(b);
  });

  r.add("round special_round", &spell_round);
  r.add("trunc fix", [](const SelfArgs& args, const Speller& b) {
    return is_float(args.self.dtype()) ? trunc(args.self)(b) : args.self;
  });
  r.add("frac", &of_real<fraction>);
  r.add("deg2rad", &of_real<radians>);
  r.add("rad2deg", &of_real<degrees>);
  r.add("lerp", [](const LerpArgs& args, const Speller& b) {
    return as_recorded(b, lerp(real(args.self), real(args.end), real(args.weight)));
  });
  r.add("addcmul", [](const AddCombinedArgs& args, const Speller& b) {
    return as_recorded(b, args.self + args.tensor1 * args.value * args.tensor2);
  });
  r.add("addcdiv", [](const AddCombinedArgs& args, const Speller& b) {
    return as_recorded(b, args.self + real(args.tensor1) * args.value / args.tensor2);
  });
}

}  // namespace lowering::detail::aten

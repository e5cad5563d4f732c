// Functions of real numbers that no target has. Each keeps its relative accuracy near zero, and overflows only where
// its value does.
#pragma once

#include "formula.hpp"

namespace lowering::detail::aten {

using std::numbers::ln2;
using std::numbers::pi;

/// The polynomial in x that meets `function` at the Chebyshev points of `domain`, which is close to the best there is.
inline Formula approximation(const Formula& x, double (*function)(double), Range domain, Int degree) {
  const double centre = (domain.low + domain.high) / 2, radius = (domain.high - domain.low) / 2;
  Reals points, differences;
  for (Int i = 0; i <= degree; ++i) {
    points.push_back(std::cos(pi * (static_cast<double>(i) + 0.5) / static_cast<double>(degree + 1)));
    differences.push_back(function(centre + radius * points.back()));
  }
  for (Int order = 1; order <= degree; ++order) {
    for (Int i = degree; i >= order; --i)
      differences[i] = (differences[i] - differences[i - 1]) / (points[i] - points[i - order]);
  }
  Reals coefficients;  // Newton's form, multiplied out
  for (Int i = degree; i >= 0; --i) {
    coefficients = Reals{differences[i]} + coefficients;
    for (Int power = 0; power + 1 < coefficients.length(); ++power)
      coefficients[power] -= points[i] * coefficients[power + 1];
  }
  const Formula scaled = (x - centre) * (1 / radius);
  Formula value = coefficients.back();
  for (Int power = degree - 1; power >= 0; --power) value = value * scaled + coefficients[power];
  return value;
}

/// Near zero it is 2 atanh(x / (x + 2)), since 1 + x is rounded, and some runtimes' log is only absolutely accurate.
inline Formula log1p(const Formula& x) {
  const auto over_ratio = [](double squared) { return 2 * std::atanh(std::sqrt(squared)) / std::sqrt(squared); };
  const Formula ratio = x / (x + 2);
  return where(abs(x) < 0.5, ratio * approximation(square(ratio), over_ratio, {0, 1.0 / 9}, 4), log(x + 1));
}

/// Exact at whole powers of the base, since the result is often rounded next. Not every pow is, so they are looked up.
template <int base>
Value spell_logarithm(const SelfArgs& args, const Speller& b) {
  const Int most = truncate(126 / std::log2(base));
  const Value x = real(args.self)(b);
  Reals powers;
  for (const Int exponent : iota(-most, most + 1)) powers.push_back(std::pow(base, exponent));
  const Formula estimate = log(x) * (1 / std::log(base));
  const Formula whole = where(abs(estimate) < static_cast<double>(most) + 0.25, floor(estimate + 0.5), 0);
  const Value entry = cast(whole + most, DType::Int32)(b);
  const Value power = gather(b, b.constant(Tensor(x.dtype(), {powers.length()}, powers)), 0, entry);
  return as_recorded(b, where(equal(power, x), whole, estimate));
}

inline Formula exp2(const Formula& x) { return pow(2, x); }

/// In two steps, since the power of two alone may overflow.
inline Formula ldexp(const Formula& x, const Formula& exponent) {
  const Formula half = floor(exponent * 0.5);
  return x * exp2(half) * exp2(exponent - half);
}

inline Formula tan(const Formula& x) { return applied<Sin>(x) / applied<Cos>(x); }
inline Formula sinc(const Formula& x) {
  const Formula angle = x * pi;
  return where(abs(x) < 1e-5, 1, applied<Sin>(angle) / angle);
}

/// The angle of a slope from 0 to 1, or its complement if `is_steep`.
inline Formula angle_of_slope(const Formula& slope, const Formula& is_steep) {
  const auto over_slope = [](double squared) { return std::atan(std::sqrt(squared)) / std::sqrt(squared); };
  const Formula angle = slope * approximation(square(slope), over_slope, {0, 1}, 9);
  return where(is_steep, pi / 2 - angle, angle);
}

inline Formula atan(const Formula& x) {
  const Formula size = abs(x), is_steep = size > 1;
  return negated_if(x < 0, angle_of_slope(where(is_steep, 1 / size, size), is_steep));
}

inline Formula atan2(const Formula& y, const Formula& x) {
  const Formula rise = abs(y), run = abs(x), is_steep = rise > run;
  const Formula slope = where(is_steep, run, rise) / where(is_steep, rise, run);
  const Formula angle = angle_of_slope(where(equal(rise, run), rise > 0, slope), is_steep);  // 0/0 and inf/inf
  return negated_if(has_sign_bit(y), where(has_sign_bit(x), pi - angle, angle));
}

/// The other leg of a right triangle whose hypotenuse is 1.
inline Formula other_leg(const Formula& x) { return sqrt((1 - x) * (1 + x)); }
inline Formula asin(const Formula& x) { return atan(x / other_leg(x)); }
inline Formula acos(const Formula& x) { return atan2(other_leg(x), x); }

/// exp(|x|) / 2
inline Formula half_exp(const Formula& x) {
  const Formula root = exp(abs(x) * 0.5);
  return root * 0.5 * root;
}

inline Formula cosh(const Formula& x) {
  const Formula rising = half_exp(x);
  return rising + 0.25 / rising;
}

inline Formula sinh(const Formula& x) {
  const auto over_x = [](double squared) { return std::sinh(std::sqrt(squared)) / std::sqrt(squared); };
  const Formula rising = half_exp(x);
  return where(abs(x) < 1, x * approximation(square(x), over_x, {0, 1}, 4), negated_if(x < 0, rising - 0.25 / rising));
}

/// From here on, x^2 + 1 rounds to x^2.
inline constexpr double swamps_one = 8192;

inline Formula asinh(const Formula& x) {
  const Formula size = abs(x);
  const Formula moderate = log1p(size + size * (size / (sqrt(square(size) + 1) + 1)));
  return negated_if(x < 0, where(size > swamps_one, log(size) + ln2, moderate));
}

inline Formula acosh(const Formula& x) {
  const Formula excess = x - 1;
  return where(x > swamps_one, log(x) + ln2, log1p(excess + sqrt(excess) * sqrt(x + 1)));
}

inline Formula atanh(const Formula& x) { return (log1p(x) - log1p(-x)) * 0.5; }

/// Not 1 - erf(x), which has no correct digit beyond 4.
inline Formula erfc(const Formula& x) {
  const auto smooth_part = [](double nearness) {
    const double size = 2 / nearness - 2;
    return std::erfc(size) * std::exp(size * size) / nearness;
  };
  const Formula nearness = 2 / (abs(x) + 2);
  const Formula tail = exp(-square(x)) * nearness * approximation(nearness, smooth_part, {0.15, 1}, 10);
  return where(x < 0, 2 - tail, tail);
}

/// erfinv(x) / x, given -log(1 - x^2).
inline double erfinv_ratio(double depth) {
  const double x = std::sqrt(-std::expm1(-depth));
  double root = 0;
  for (int bit = 2; bit > -50; --bit) {
    if (std::erfc(root + std::ldexp(1, bit)) > std::exp(-depth) / (1 + x)) root += std::ldexp(1, bit);
  }
  return root / x;
}

inline Formula erfinv(const Formula& x) {
  const Formula depth = -log((1 - x) * (1 + x));
  const Formula middle = approximation(depth, &erfinv_ratio, {0, 4}, 9);
  const Formula tails = approximation(
      sqrt(depth), [](double root) { return erfinv_ratio(root * root); }, {2, 4}, 11);
  return x * where(equal(abs(x), 1), infinity, where(depth < 4, middle, tails));
}

inline Formula ndtr(const Formula& x) { return erfc(x * (-1 / std::numbers::sqrt2)) * 0.5; }

inline Formula hypot(const Formula& x, const Formula& y) {
  const Formula width = abs(x), height = abs(y), is_wide = width > height;
  const Formula longer = where(is_wide, width, height);
  const Formula ratio = where(equal(width, height), 1, where(is_wide, height, width) / longer);
  return where(is_infinite(x) || is_infinite(y), infinity, longer * sqrt(square(ratio) + 1));
}

/// |x - y|, which is 0 for equal infinities too.
inline Formula distance(const Formula& x, const Formula& y) { return where(equal(x, y), 0, abs(x - y)); }

inline Formula logaddexp(const Formula& x, const Formula& y) { return maximum(x, y) + log1p(exp(-distance(x, y))); }
inline Formula logaddexp2(const Formula& x, const Formula& y) {
  return maximum(x, y) + log1p(exp2(-distance(x, y))) * (1 / ln2);
}

inline Formula xlogy(const Formula& x, const Formula& y) { return where(equal(x, 0) && !is_nan(y), 0, x * log(y)); }
inline Formula xlog1py(const Formula& x, const Formula& y) { return where(equal(x, 0) && !is_nan(y), 0, x * log1p(y)); }
inline Formula entr(const Formula& x) { return where(x < 0, -infinity, -xlogy(x, x)); }

struct LogitArgs {
  Value self;
  std::optional<double> eps;
};

inline Value spell_logit(const LogitArgs& args, const Speller& b) {
  Formula x = real(args.self);
  if (args.eps >= 0) x = where(x < *args.eps, *args.eps, at_most(x, 1 - *args.eps));
  return as_recorded(b, log(x / (1 - x)));
}

template <class Deferred = void>
void add_functions(Registry& r) {
  r.add("log1p special_log1p", &of_real<log1p>);
  r.add("log2", &spell_logarithm<2>);
  r.add("log10", &spell_logarithm<10>);
  r.add("exp2 special_exp2", &of_real<exp2>);
  r.add("ldexp", &of_reals<ldexp>);
  r.add("float_power", [](const PowArgs& args, const Speller& b) {
    return of_reals<pow>({args.self, args.exponent}, b);
  });
  r.add("tan", &of_real<tan>);
  r.add("sinc special_sinc", &of_real<sinc>);
  r.add("asin arcsin", &of_real<asin>);
  r.add("acos arccos", &of_real<acos>);
  r.add("atan arctan", &of_real<atan>);
  r.add("atan2 arctan2", &of_reals<atan2>);
  r.add("sinh", &of_real<sinh>);
  r.add("cosh", &of_real<cosh>);
  r.add("asinh arcsinh", &of_real<asinh>);
  r.add("acosh arccosh", &of_real<acosh>);
  r.add("atanh arctanh", &of_real<atanh>);
  r.add("erfc special_erfc", &of_real<erfc>);
  r.add("erfinv special_erfinv", &of_real<erfinv>);
  r.add("special_ndtr", &of_real<ndtr>);
  r.add("hypot", &of_reals<hypot>);
  r.add("logaddexp", &of_reals<logaddexp>);
  r.add("logaddexp2", &of_reals<logaddexp2>);
  r.add("xlogy special_xlogy", &of_reals<xlogy>);
  r.add("special_xlog1py", &of_reals<xlog1py>);
  r.add("special_entr", &of_real<entr>);
  r.add("logit special_logit", &spell_logit);
}

}  // namespace lowering::detail::aten

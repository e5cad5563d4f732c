// Bitwise operators and shifts, in integer arithmetic.
//
// No constant passes 2^30 and no sum overflows, so an int64 spelling still holds once it is narrowed to int32.
#pragma once

#include "division.hpp"

namespace lowering::detail::aten {

/// Numbers whose product is 2^exponent, for exponents from 0 to `most`.
inline Values factors_of_power(AnyBuilder b, Value exponent, Int most, DType dtype) {
  constexpr Int widest = 30;
  Ints powers = iota(widest + 1);
  for (Int& power : powers) power = Int{1} << power;
  const Value table = b.integers(powers, dtype);
  Values factors;
  for (Int done = 0; done < most; done += widest)
    factors.push_back(gather(b, table, 0, minimum(maximum(exponent - done, 0), widest)(b)));
  return factors;
}

/// -1 - x flips every bit of x.
inline Formula flipped_if(const Formula& condition, const Formula& x) { return where(condition, -1 - x, x); }

/// Applies a logical op to each pair of bits, which it lays out along a new last axis.
template <class Op>
Value bit_by_bit(const PairArgs& args, const Speller& b) {
  const DType dtype = b.recorded().dtype, working = promote(dtype, DType::Int32);
  if (dtype == DType::Bool) return in_dtype(b, args, dtype, &make_pair_op<Op>);
  const Int places = dtype == DType::UInt8 ? 8 : bits_of(dtype) - 1;
  require_affordable(element_count(b.recorded().shape) * places);
  const Values factors = factors_of_power(b, arange(b, places), places - 1, working);
  const auto widened = [&](const Operand& x) { return unsqueeze(b, cast(b, as_tensor(b, x, dtype), working), -1); };
  const auto bits = [&](Value x) {
    Formula shifted = flipped_if(x < 0, x);
    for (const Value factor : factors) shifted = quotient(shifted, factor);
    return not_equal(shifted > quotient(shifted, 2) * 2, x < 0);
  };
  const Value x = widened(args.self), y = widened(args.other);
  const Formula is_negative = applied<Op>(x < 0, y < 0);
  Formula terms = cast(not_equal(applied<Op>(bits(x), bits(y)), is_negative), working);
  for (const Value factor : factors) terms = terms * factor;
  return shaped_as_recorded(b, flipped_if(is_negative, sum(terms, {-1}, true)));
}

/// A mask of low bits, as in unpacking weights, is a remainder.
inline Value spell_bitwise_and(const PairArgs& args, const Speller& b) {
  const DType dtype = b.recorded().dtype;
  if (dtype != DType::Bool && !args.other.is_tensor() && args.other.number().is_fixed()) {
    const double modulus = args.other.number().real() + 1;
    if (is_power_of_two(modulus) && modulus <= std::min(highest_of(dtype), 0x1p30))
      return divided<&Division::remainder>({args.self, truncate(modulus)}, b);
  }
  return bit_by_bit<LogicalAnd>(args, b);
}

/// A count that is negative, or past the width, shifts every bit out.
template <bool left>
Value spell_shift(const PairArgs& args, const Speller& b) {
  const DType dtype = b.recorded().dtype, working = promote(dtype, DType::Int32);
  const bool is_known = !args.other.is_tensor() && args.other.number().is_fixed();
  const Int width = bits_of(dtype), most = is_known ? std::min(args.other.number().integer(), width) : width - 1;
  const Formula x = cast(cast(args.self, dtype), working), places = cast(args.other, working);
  const Formula fits = places >= 0 && places < width;
  Formula shifted = x;
  for (const Value factor : factors_of_power(b, cast(where(fits, places, 0), DType::Int32)(b), most, working))
    shifted = left ? shifted * factor : applied<FloorDiv>(shifted, factor);  // a product wraps round on every target
  return as_recorded(b, where(fits, shifted, left ? x * 0 : -cast(x < 0, working)));
}

template <class Deferred = void>
void add_bits(Registry& r) {
  r.add("bitwise_and __and__", &spell_bitwise_and);
  r.add("bitwise_or __or__", &bit_by_bit<LogicalOr>);
  r.add("bitwise_xor __xor__", &bit_by_bit<NotEqual>);
  r.add("bitwise_not", [](const SelfArgs& args, const Speller& b) {
    if (args.self.dtype() == DType::Bool) return logical_not(b, args.self);
    return sub(b, args.self.dtype() == DType::UInt8 ? 255 : -1, args.self);
  });
  r.add("bitwise_left_shift __lshift__", &spell_shift<true>);
  r.add("bitwise_right_shift __rshift__", &spell_shift<false>);
}

}  // namespace lowering::detail::aten

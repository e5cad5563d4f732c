// Bitwise operators and shifts, in integer arithmetic.
//
// No constant passes 2^30 and no sum overflows, so an int64 spelling still holds once it is narrowed to int32.
#pragma once

#include "division.hpp"

namespace lowering::detail::aten {

inline Formula differing_bits(const Formula& x, const Formula& y) {
  return {{x, y}, [](AnyBuilder b, const List<Operand>& both) {
            const Shape shape = broadcast(both[0].tensor().shape(), both[1].tensor().shape());
            const auto as_vector = [&](const Operand& each) { return flatten(b, expand(b, each.tensor(), shape)); };
            return reshape(b, b.make<BitwiseXor>({as_vector(both[0]), as_vector(both[1])}), shape);
          }};
}

/// x + y is their differing bits plus twice their common ones. The halves are added, so that nothing overflows.
inline Formula common_bits(const Formula& x, const Formula& y) {
  const Formula half_x = applied<FloorDiv>(x, 2), half_y = applied<FloorDiv>(y, 2);
  return half_x + half_y - differing_bits(half_x, half_y) + (x - half_x * 2) * (y - half_y * 2);
}

inline Formula united_bits(const Formula& x, const Formula& y) { return x - common_bits(x, y) + y; }

template <class OfBools, Formula (*of_integers)(const Formula&, const Formula&)>
Value spell_bitwise(const PairArgs& args, const Speller& b) {
  const DType dtype = b.recorded().dtype;
  if (dtype == DType::Bool) return in_dtype(b, args, dtype, &make_pair_op<OfBools>);
  return shaped_as_recorded(b, of_integers(as_tensor(b, args.self, dtype), as_tensor(b, args.other, dtype)));
}

/// A mask of low bits, as in unpacking weights, is a remainder.
inline Value spell_bitwise_and(const PairArgs& args, const Speller& b) {
  const DType dtype = b.recorded().dtype;
  if (dtype != DType::Bool && !args.other.is_tensor() && args.other.number().is_fixed()) {
    const double modulus = args.other.number().real() + 1;
    if (is_power_of_two(modulus) && modulus <= std::min(highest_of(dtype), 0x1p30))
      return divided<&Division::remainder>({args.self, truncate(modulus)}, b);
  }
  return spell_bitwise<LogicalAnd, common_bits>(args, b);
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
  r.add("bitwise_or __or__", &spell_bitwise<LogicalOr, united_bits>);
  r.add("bitwise_xor __xor__", &spell_bitwise<NotEqual, differing_bits>);
  r.add("bitwise_not", [](const SelfArgs& args, const Speller& b) {
    if (args.self.dtype() == DType::Bool) return logical_not(b, args.self);
    return sub(b, args.self.dtype() == DType::UInt8 ? 255 : -1, args.self);
  });
  r.add("bitwise_left_shift __lshift__", &spell_shift<true>);
  r.add("bitwise_right_shift __rshift__", &spell_shift<false>);
}

}  // namespace lowering::detail::aten

#pragma once

#include "indexing.hpp"

namespace lowering {

/// The bits in which two vectors of integers differ. The other bitwise operators follow from it by arithmetic.
struct BitwiseXor {
  using Args = BinaryArgs;

  static Type infer(const Args& args) {
    detail::require_rank(args.self, 1, 1);
    detail::require_shape(args.other, args.self.shape(), "other");
    return detail::binary_type(args.self, args.other, detail::Takes::Integers);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::combine(e[args.self], e[args.other], e.result(), nullptr, [](Int x, Int y) { return x ^ y; });
  }
};

/// Numbers whose product is 2^exponent, for exponents from 0 to `most`. None passes 2^30, so narrowing keeps them.
inline Values factors_of_power(Builder<Set<Gather, Sub, Minimum, Maximum>> b, Value exponent, Int most, DType dtype) {
  constexpr Int widest = 30;
  Ints powers = iota(widest + 1);
  for (Int& power : powers) power = Int{1} << power;
  const Value table = b.integers(powers, dtype);
  Values factors;
  for (Int done = 0; done < most; done += widest)
    factors.push_back(gather(b, table, 0, minimum(b, maximum(b, sub(b, exponent, done), 0), widest)));
  return factors;
}

}  // namespace lowering

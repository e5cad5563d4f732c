#pragma once

#include "../common.hpp"

namespace lowering {

/// Lays the bits out along a new axis, compares them, and adds them up again. No sum overflows, so an int64 spelling
/// still holds once it is narrowed to int32.
struct DecomposeBitwiseXor {
  using removes = Set<BitwiseXor>;
  using emits =
      Set<Arange, Reshape, Gather, Cast, Sub, Mul, TruncDiv, Minimum, Maximum, Less, Greater, NotEqual, Where, Sum>;

  static constexpr Int most_bits = 1 << 26;

  Value operator()(Match<BitwiseXor> match, Builder<emits> b) const {
    const DType dtype = match->self.dtype(), working = promote(dtype, DType::Int32);
    const Int places = dtype == DType::UInt8 ? 8 : bits_of(dtype) - 1;
    const Size count = match->self.size(0) * places;
    require(count.in_example() <= most_bits, {"this target has no bitwise operators, and doing without holds ", count,
                                              " bits at once; the limit is ", most_bits});
    const Values factors = factors_of_power(b, arange(b, places), places - 1, working);
    const Value x = unsqueeze(b, cast(b, match->self, working), 1), y = unsqueeze(b, cast(b, match->other, working), 1);
    Value terms = cast(b, not_equal(b, bits(b, x, factors), bits(b, y, factors)), working);
    for (const Value factor : factors) terms = mul(b, terms, factor);
    const Value is_negative = not_equal(b, less(b, x, 0), less(b, y, 0));
    return cast(b, squeeze(b, flipped_if(b, is_negative, reduce<Sum>(b, terms, {1})), 1), dtype);
  }

 private:
  /// -1 - x flips every bit of x.
  static Value flipped_if(Builder<emits> b, Value condition, Value x) { return where(b, condition, sub(b, -1, x), x); }

  /// Whether each bit differs from the sign.
  static Value bits(Builder<emits> b, Value x, const Values& factors) {
    Value shifted = flipped_if(b, less(b, x, 0), x);
    for (const Value factor : factors) shifted = trunc_div(b, shifted, factor);
    return greater(b, shifted, mul(b, trunc_div(b, shifted, 2), 2));
  }
};

}  // namespace lowering

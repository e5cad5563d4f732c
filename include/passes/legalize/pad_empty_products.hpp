// XNNPACK fails on a matrix product of an empty operand. So an axis whose size depends on the data gets one more
// element, of zero, which is cut from the result.
#pragma once

#include "../shared/size_arithmetic.hpp"

namespace lowering {

struct PadEmptyProducts {
  using matches = Set<MatMul>;
  using emits = Set<MatMul, Pad, Slice>;
  using only_for = Set<DefineSize>;
  using establishes = Set<ProductsNeverEmpty>;

  Rewrite operator()(Match<MatMul> product, Builder<emits> b) const {
    MatMulArgs args = *product;
    args.self = padded(b, args.self);
    args.other = padded(b, args.other);
    if (args.self == product->self && args.other == product->other) return decline();
    const Shape& shape = product.result().shape();
    return b.make<Slice>(
        {b.make<MatMul>(args), Shape::filled(shape.length(), 0), shape, Ints::filled(shape.length(), 1)});
  }

 private:
  static Value padded(Builder<emits> b, Value x) {
    Ints after;
    for (const Size& size : x.shape())
      after.push_back(!never_above(1, size) && detail::comes_from_data(b.graph(), size) ? 1 : 0);
    return pad(b, x, Ints::filled(x.rank(), 0), after);
  }
};

}  // namespace lowering

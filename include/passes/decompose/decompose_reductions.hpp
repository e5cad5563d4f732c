// Reductions and scans, for the targets that lack them.
#pragma once

#include "../common.hpp"

namespace lowering {

/// Takes the maximum of the values in reversed order.
struct DecomposeAmin {
  using removes = Set<Amin>;
  using emits = Set<Amax, Neg, Sub, LogicalNot>;
  using prefers = TypesAssigned;

  Value operator()(Match<Amin> least, Builder<emits> b) const {
    return order_reversed(b, b.make<Amax>({order_reversed(b, least->self), least->dim, least->keepdim}));
  }
};

/// Multiplies one half by the other until one element is left.
struct DecomposeProd {
  using removes = Set<Prod>;
  using emits = Set<Mul, Slice, Pad, Reshape>;

  Value operator()(Match<Prod> product, Builder<emits> b) const {
    Value x = product->self;
    for (const Int axis : product->dim) {
      while (x.size(axis).fixed() > 1) {
        const Int half = (x.size(axis).fixed() + 1) / 2;
        x = pad_axis(b, x, axis, 0, x.size(axis).fixed() % 2, 1);
        const Value front = slice(b, x, axis, 0, half);
        x = mul(b, front, slice(b, x, axis, half, half));
      }
    }
    return reshape(b, x, product.result().shape());
  }
};

/// DecomposeProd, for a target that multiplies only floats along an axis.
struct DecomposeIntegerProd : DecomposeProd {
  using removes = Set<IntegerProd>;
};

/// Adds the tensor to itself shifted by 1, 2, 4, and so on. That is exact for integers, and takes log n steps.
struct DecomposeCumSum {
  using removes = Set<CumSum>;
  using emits = Set<Add, Slice, Pad>;
  using needs = Set<WideStatistics>;

  Value operator()(Match<CumSum> scan, Builder<emits> b) const {
    Value x = scan->self;
    for (Int shift = 1; shift < x.size(scan->dim).fixed(); shift *= 2)
      x = add(b, x, pad_axis(b, x, scan->dim, shift, -shift));
    return x;
  }
};

/// DecomposeCumSum, for a target that has running sums of floats only.
struct DecomposeIntegerCumSum : DecomposeCumSum {
  using removes = Set<IntegerCumSum>;
};

/// Finds the first largest integer by comparing each with the maximum.
struct DecomposeIntegerArgMax {
  using removes = Set<IntegerArgMax>;
  using emits = Set<Amax, Equal, Cast, ArgMax>;

  Value operator()(Match<ArgMax> search, Builder<emits> b) const {
    const Value is_largest = equal(b, search->self, reduce<Amax>(b, search->self, {search->dim}));
    return b.make<ArgMax>({cast(b, is_largest, DType::Float32), search->dim});
  }
};

}  // namespace lowering

// Elementwise ops in terms of each other. A target takes the passes for those that it lacks.
#pragma once

#include "../common.hpp"

namespace lowering {

struct DecomposeNeg {
  using removes = Set<Neg>;
  using emits = Set<Mul>;
  using prefers = TypesAssigned;

  Value operator()(Match<Neg> negation, Builder<emits> b) const { return mul(b, negation->self, -1); }
};

struct DecomposeReciprocal {
  using removes = Set<Reciprocal>;
  using emits = Set<Div>;
  using prefers = TypesAssigned;

  Value operator()(Match<Reciprocal> inverse, Builder<emits> b) const { return div(b, 1, inverse->self); }
};

struct DecomposeDiv {
  using removes = Set<Div>;
  using emits = Set<Mul, Reciprocal>;

  Value operator()(Match<Div> quotient, Builder<emits> b) const {
    return mul(b, quotient->self, b.make<Reciprocal>({quotient->other}));
  }
};

/// Not x * rsqrt(x), which is NaN at 0.
struct DecomposeSqrt {
  using removes = Set<Sqrt>;
  using emits = Set<Rsqrt, Reciprocal>;
  using prefers = TypesAssigned;

  Value operator()(Match<Sqrt> root, Builder<emits> b) const {
    return b.make<Reciprocal>({b.make<Rsqrt>({root->self})});
  }
};

struct DecomposeUnguardedRsqrt {
  using removes = Set<UnguardedRsqrt>;
  using emits = Set<Sqrt, Div>;
  using prefers = TypesAssigned;

  Value operator()(Match<Rsqrt> root, Builder<emits> b) const { return div(b, 1, b.make<Sqrt>({root->self})); }
};

struct DecomposeCeil {
  using removes = Set<Ceil>;
  using emits = Set<Floor, Neg>;
  using prefers = TypesAssigned;

  Value operator()(Match<Ceil> rounded, Builder<emits> b) const {
    return b.make<Neg>({b.make<Floor>({b.make<Neg>({rounded->self})})});
  }
};

struct DecomposeRound {
  using removes = Set<Round>;
  using emits = Set<Floor, Add, Sub, Mul, Where, Equal, Greater>;
  using prefers = TypesAssigned;

  Value operator()(Match<Round> rounded, Builder<emits> b) const {
    const Value down = b.make<Floor>({rounded->self});
    const Value rest = sub(b, rounded->self, down);
    const Value up = add(b, down, 1);
    const Value even = mul(b, b.make<Floor>({mul(b, up, 0.5)}), 2);
    const Value nearest = where(b, greater(b, rest, 0.5), up, down);
    return where(b, equal(b, rest, 0.5), even, nearest);
  }
};

struct DecomposeFloorDiv {
  using removes = Set<FloorDiv>;
  using emits = Set<TruncDiv, Sub, Mul, Greater, Where, Cast>;

  Value operator()(Match<FloorDiv> quotient, Builder<emits> b) const {
    const Value x = quotient->self, y = quotient->other;
    const Value truncated = trunc_div(b, x, y);
    const Value rest = sub(b, x, mul(b, truncated, y));
    const Value is_negative = greater(b, 0, rest);
    const Value is_positive = greater(b, rest, 0);
    const Value rounded_up = where(b, greater(b, y, 0), is_negative, is_positive);
    return sub(b, truncated, cast(b, rounded_up, x.dtype()));
  }
};

struct DecomposeLess {
  using removes = Set<Less>;
  using emits = Set<Greater>;

  Value operator()(Match<Less> test, Builder<emits> b) const { return greater(b, test->other, test->self); }
};

struct DecomposeLessEqual {
  using removes = Set<LessEqual>;
  using emits = Set<GreaterEqual>;

  Value operator()(Match<LessEqual> test, Builder<emits> b) const { return greater_equal(b, test->other, test->self); }
};

struct DecomposeNotEqual {
  using removes = Set<NotEqual>;
  using emits = Set<Equal, LogicalNot>;

  Value operator()(Match<NotEqual> test, Builder<emits> b) const {
    return logical_not(b, equal(b, test->self, test->other));
  }
};

struct DecomposeLogicalNot {
  using removes = Set<LogicalNot>;
  using emits = Set<Where>;

  Value operator()(Match<LogicalNot> negation, Builder<emits> b) const {
    return where(b, negation->self, b.scalar(false, DType::Bool), true);
  }
};

/// For runtimes that select floats only. One of the two products is 0, so nothing overflows.
struct DecomposeIntegerWhere {
  using removes = Set<IntegerWhere>;
  using emits = Set<Cast, Add, Sub, Mul>;

  Value operator()(Match<Where> choice, Builder<emits> b) const {
    const Value taken = cast(b, choice->condition, choice->self.dtype());
    const Value if_true = mul(b, taken, choice->self);
    return add(b, if_true, mul(b, sub(b, 1, taken), choice->other));
  }
};

struct DecomposeLogicalOr {
  using removes = Set<LogicalOr>;
  using emits = Set<Where>;

  Value operator()(Match<LogicalOr> either, Builder<emits> b) const {
    return where(b, either->self, true, either->other);
  }
};

}  // namespace lowering

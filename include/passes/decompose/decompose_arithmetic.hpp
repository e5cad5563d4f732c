// Elementwise ops in terms of each other. A target takes the passes for those that it lacks.
#pragma once

#include "../common.hpp"

namespace lowering {

/// -x  becomes  x * -1.
struct DecomposeNeg {
  using removes = Set<Neg>;
  using emits = Set<Mul>;
  using prefers = TypesAssigned;

  Value operator()(Match<Neg> negation, Builder<emits> b) const { return mul(b, negation->self, -1); }
};

/// reciprocal(x)  becomes  1 / x.
struct DecomposeReciprocal {
  using removes = Set<Reciprocal>;
  using emits = Set<Div>;
  using prefers = TypesAssigned;
  using only_for = Set<Div>;

  Value operator()(Match<Reciprocal> inverse, Builder<emits> b) const { return div(b, 1, inverse->self); }
};

/// x / y  becomes  x * reciprocal(y).
struct DecomposeDiv {
  using removes = Set<Div>;
  using emits = Set<Mul, Reciprocal>;
  using only_for = Set<Reciprocal>;

  Value operator()(Match<Div> quotient, Builder<emits> b) const {
    return mul(b, quotient->self, b.make<Reciprocal>({quotient->other}));
  }
};

/// sqrt(x)  becomes  1 / rsqrt(x). The cheaper x * rsqrt(x) would be NaN at 0.
struct DecomposeSqrt {
  using removes = Set<Sqrt>;
  using emits = Set<Rsqrt, Reciprocal>;
  using prefers = TypesAssigned;

  Value operator()(Match<Sqrt> root, Builder<emits> b) const {
    return b.make<Reciprocal>({b.make<Rsqrt>({root->self})});
  }
};

/// ceil(x)  becomes  -floor(-x).
struct DecomposeCeil {
  using removes = Set<Ceil>;
  using emits = Set<Floor, Neg>;
  using prefers = TypesAssigned;

  Value operator()(Match<Ceil> rounded, Builder<emits> b) const {
    return b.make<Neg>({b.make<Floor>({b.make<Neg>({rounded->self})})});
  }
};

/// Rounds with floors, and takes ties to the even neighbour as PyTorch does.
struct DecomposeRound {
  using removes = Set<Round>;
  using emits = Set<Floor, Add, Sub, Mul, Where, Equal, Greater>;
  using prefers = TypesAssigned;

  Value operator()(Match<Round> rounded, Builder<emits> b) const {
    const Formula x = rounded->self;
    const auto down = applied<Floor>(x);
    const auto up = down + 1;
    const auto rest = x - down;
    const auto even = applied<Floor>(up * 0.5) * 2;
    return b(where(equal(rest, 0.5), even, where(rest > 0.5, up, down)));
  }
};

/// Truncates the quotient, and takes one off where that has rounded up.
struct DecomposeFloorDiv {
  using removes = Set<FloorDiv>;
  using emits = Set<TruncDiv, Sub, Mul, Greater, Where, Cast>;

  Value operator()(Match<FloorDiv> quotient, Builder<emits> b) const {
    const Formula x = quotient->self, y = quotient->other;
    const auto truncated = applied<TruncDiv>(x, y);
    const auto rest = x - truncated * y;
    const auto was_rounded_up = where(y > 0, 0 > rest, rest > 0);
    return b(truncated - cast(was_rounded_up, quotient->self.dtype()));
  }
};

/// x < y  becomes  y > x.
struct DecomposeLess {
  using removes = Set<Less>;
  using emits = Set<Greater>;

  Value operator()(Match<Less> test, Builder<emits> b) const { return greater(b, test->other, test->self); }
};

/// x <= y  becomes  y >= x.
struct DecomposeLessEqual {
  using removes = Set<LessEqual>;
  using emits = Set<GreaterEqual>;

  Value operator()(Match<LessEqual> test, Builder<emits> b) const { return greater_equal(b, test->other, test->self); }
};

/// x != y  becomes  not (x == y).
struct DecomposeNotEqual {
  using removes = Set<NotEqual>;
  using emits = Set<Equal, LogicalNot>;

  Value operator()(Match<NotEqual> test, Builder<emits> b) const {
    return logical_not(b, equal(b, test->self, test->other));
  }
};

/// not x  becomes  where(x, false, true).
struct DecomposeLogicalNot {
  using removes = Set<LogicalNot>;
  using emits = Set<Where>;

  Value operator()(Match<LogicalNot> negation, Builder<emits> b) const {
    return where(b, negation->self, b.scalar(false, DType::Bool), true);
  }
};

/// Selects integers by two products, for runtimes that select only floats. One product is 0, so nothing overflows.
struct DecomposeIntegerWhere {
  using removes = Set<IntegerWhere>;
  using emits = Set<Cast, Add, Sub, Mul>;

  Value operator()(Match<Where> choice, Builder<emits> b) const {
    const auto taken = cast(Formula(choice->condition), choice->self.dtype());
    return b(taken * choice->self + (1 - taken) * choice->other);
  }
};

/// x or y  becomes  where(x, true, y).
struct DecomposeLogicalOr {
  using removes = Set<LogicalOr>;
  using emits = Set<Where>;

  Value operator()(Match<LogicalOr> either, Builder<emits> b) const {
    return where(b, either->self, true, either->other);
  }
};

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// cdist(x, y, p)  becomes the p-norm of the differences of all pairs of rows.
///
/// The differences are formed explicitly. The shortcut through x.y cancels for near points, which are the ones that
/// matter.
struct DecomposeCDist {
  using removes = Set<CDist>;
  using emits = Set<Reshape, Sub, Mul, Abs, Sqrt, PowScalar, Sum, Amax, NotEqual, Cast>;
  using needs = Set<WideStatistics>;
  using prefers = Refined;

  static constexpr Int most_differences = 1 << 28;

  Value operator()(Match<CDist> distances, Builder<emits> b) const {
    const Value rows = unsqueeze(b, distances->x1, -2);
    const Value gaps = sub(b, rows, unsqueeze(b, distances->x2, -3));
    const Size count = element_count(gaps.shape());
    require(count.in_example() <= most_differences,
            {"it would hold ", count, " differences at once, and the limit is ", most_differences, "; split the rows"});

    const auto total = [&](Value terms) { return reduce<Sum>(b, terms, {-1}, false); };
    const double p = distances->p;
    if (p == 0) return total(cast(b, not_equal(b, gaps, 0), gaps.dtype()));
    if (p == 2) return b.make<Sqrt>({total(mul(b, gaps, gaps))});
    const Value magnitudes = b.make<Abs>({gaps});
    if (p == 1) return total(magnitudes);
    if (p == infinity) return reduce<Amax>(b, magnitudes, {-1}, false);
    return b.make<PowScalar>({total(b.make<PowScalar>({magnitudes, p})), 1 / p});
  }
};

}  // namespace lowering

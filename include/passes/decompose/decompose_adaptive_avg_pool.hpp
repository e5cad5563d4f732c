// An adaptive average pool becomes a mean, a plain pool, or, where its windows differ, a weighted sum of gathers.
#pragma once

#include "../common.hpp"

namespace lowering {

struct DecomposeAdaptiveAvgPool {
  using removes = Set<AdaptiveAvgPool2d>;
  using emits = Set<MeanDim, AvgPool2d, Sum, Where, ResampleOps>;
  using needs = Set<WideStatistics>;

  Value operator()(Match<AdaptiveAvgPool2d> pool, Builder<emits> b) const {
    Value x = pool->self;
    const Ints& wanted = pool->output_size;
    if (wanted == Ints{1, 1}) return reduce<MeanDim>(b, x, {-2, -1});
    const Ints sizes = fixed(x.shape().last(2));
    if (sizes == wanted) return x;
    if (sizes[0] % wanted[0] == 0 && sizes[1] % wanted[1] == 0)
      return b.make<AvgPool2d>({x, {sizes[0] / wanted[0], sizes[1] / wanted[1]}});
    for (const Int i : {0, 1}) x = average_along(b, x, x.rank() - 2 + i, wanted[i]);
    return x;
  }

 private:
  /// Shorter windows are filled up with cells that are masked out.
  static Value average_along(Builder<emits> b, Value x, Int axis, Int count) {
    const Int size = x.size(axis).fixed();
    if (size == count) return x;
    const Int longest = size / count + 2;
    require_small_table(Size(count) * longest);
    const Ints shape = Ints{count, longest} + Ints::filled(x.rank() - axis - 1, 1);
    Tensor cells(DType::Int32, {count, longest});
    Tensor inside(DType::Bool, shape);
    Tensor shares(x.dtype(), {count});
    for (Int i = 0; i < cells.count(); ++i) {
      const auto [first, end] = AdaptiveAvgPool2d::span(i / longest, count, size);
      cells.set_integer(i, std::min(first + i % longest, end - 1));
      inside.set_integer(i, first + i % longest < end ? 1 : 0);
      shares.set_real(i / longest, 1 / static_cast<double>(end - first));
    }
    const Value windows = gather(b, x, axis, b.constant(cells));
    const Value sums = reduce<Sum>(b, where(b, b.constant(inside), windows, 0), {axis + 1}, false);
    return mul(b, sums, along_axis(b, b.constant(shares), axis, x.rank()));
  }
};

}  // namespace lowering

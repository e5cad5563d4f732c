// Where a max pool found each of its results.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

using PoolIndexOps = Set<Reshape, Gather, ArgMax, Add, Cast>;

/// Gathers the cells of each window, finds the first largest, and looks its position up. Null if nothing reads them.
inline Value max_pool_indices(Builder<PoolIndexOps> b, const Node& pool, Int axes) {
  if (pool.result(1).use_count() == 0) return {};
  const auto& args = pool.args<MaxPoolArgs>();
  require_small_table(element_count(pool.result().shape().last(axes)) * product(args.kernel_size));
  Taps taps(fixed(args.self.shape().last(axes)), args.window(axes));
  Ints firsts;
  for (Int window = 0; window < taps.windows; ++window) {
    // Padding must never win, so it reads the window's first real cell instead.
    firsts.push_back(window * taps.per_window);
    const auto begin = taps.cells.begin() + firsts.back(), end = begin + taps.per_window;
    const auto real = std::find_if(begin, end, [](Int cell) { return cell >= 0; });
    require(real != end, {"one of its windows covers nothing but padding"});
    std::replace(begin, end, Int{-1}, Int{*real});
  }
  const Value table = b.integers(taps.cells);
  const Value planes = reshape(b, args.self, {-1, element_count(args.self.shape().last(axes))});
  const Value cells = gather(b, planes, 1, reshape(b, table, {taps.windows, taps.per_window}));
  const Value best = b.make<ArgMax>({cells, 2});
  const Value positions = gather(b, table, 0, add(b, best, b.integers(firsts)));
  return cast(b, reshape(b, positions, pool.result().shape()), DType::Int64);
}

}  // namespace lowering::detail

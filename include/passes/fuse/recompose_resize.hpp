// Two gathers that repeat each row and each column of an image 2, 4 or 8 times become one nearest resize.
#pragma once

#include "../common.hpp"

namespace lowering {

/// Finds a nearest resize in a gather of rows and a gather of columns.
struct RecomposeNearestResize {
  using matches = Set<Gather>;
  using emits = Set<NhwcResizeNearest, Permute, Reshape>;
  using only_for = Set<NhwcResizeNearest>;
  using prefers = Ran<FoldConstants>;

  Rewrite operator()(Match<Gather> columns, Builder<emits> b) const {
    const auto rows = made_only_for<Gather>(columns->self);
    if (!rows || columns.result().rank() != 4 || !is_float(columns.result().dtype())) return decline();
    const Int factor = repeats_of(*columns);
    const bool is_of_an_image = std::min((*rows)->dim, columns->dim) == 2 && std::max((*rows)->dim, columns->dim) == 3;
    if (!is_of_an_image || !Ints{2, 4, 8}.contains(factor) || repeats_of(**rows) != factor) return decline();
    return from_nhwc(b, b.make<NhwcResizeNearest>({to_nhwc(b, (*rows)->self), factor}), columns.result());
  }

 private:
  /// How often the gather repeats each slice, or 0 unless it picks them in turn and equally often.
  static Int repeats_of(const GatherArgs& picks) {
    const LazyTensor* index = unquantized_data(picks.index);
    const Size length = picks.self.size(picks.dim);
    if (index == nullptr || picks.index.rank() != 1 || !length.is_fixed() || length == 0) return 0;
    const Int repeats = index->count() / length.fixed();
    Ints wanted;
    for (const Int slice : iota(length.fixed())) wanted.append(Ints::filled(repeats, slice));
    return detail::integers_of(index->load()) == wanted ? repeats : 0;
  }
};

}  // namespace lowering

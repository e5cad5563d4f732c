#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// Writes to a cache with the one UpdateSlice that the plugin has: that of one whole slice, along the second of four
/// axes.
struct LowerScatterToRowUpdate {
  using matches = Set<Scatter>;
  using emits = Set<UpdateSlice, Cast, Pad, Slice, Reshape>;
  static constexpr Stage stage = Stage::Legalize;
  using parts = Set<LowerScatterToRowUpdate, LowerScatterToUpdateSlice>;

  Rewrite operator()(Match<Scatter> write, Builder<emits> b) const {
    if (!write->reduce.empty() || write->index.size(0) != 1 || !is_float(write->self.dtype())) return decline();
    const auto as_rows = [&](Value x) {
      const Shape& shape = x.shape();
      const Shape view{element_count(shape.first(write->dim)), shape[write->dim], 1,
                       element_count(shape.from(write->dim + 1))};
      return x.rank() == 4 && write->dim == 1 ? x : reshape(b, x, view);
    };
    const Value starts = pad_axis(b, cast(b, write->index, DType::Int32), 0, 1, 2);
    return reshape(b, b.make<UpdateSlice>({as_rows(write->self), as_rows(write->source), starts}), write->self.shape());
  }
};

LOWERING_PASSES(LowerScatterToRowUpdate)

}  // namespace lowering

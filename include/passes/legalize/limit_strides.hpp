// A convolution or a pool with a stride above 3 takes a shorter one, and a slice drops the windows in between.
#pragma once

#include "legalize_windows.hpp"

namespace lowering {

struct LimitStrides {
  using removes = Set<LongStride>;
  using emits = Set<SameOps, Slice>;

  Value operator()(const Node& node, Builder<emits> b) const {
    std::any args = node.erased_args();
    Ints& strides = *detail::field_called<Ints>(node.op().fields(args), "stride");
    Ints steps{1, 1};
    for (const Int i : {0, 1}) {
      Int shorter = std::min(strides[i], LongStride::limit);
      while (strides[i] % shorter != 0) --shorter;
      steps[i] = std::exchange(strides[i], shorter) / shorter;
    }
    Value y = b.rebuild(node, node.operands(), args)[0];
    for (const Int i : {0, 1}) y = slice(b, y, 1 + i, 0, node.result().size(1 + i), steps[i]);
    return y;
  }
};

}  // namespace lowering

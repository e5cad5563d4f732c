// A convolution or a pool with a stride above a limit takes a shorter one, and a slice drops the windows in between.
#pragma once

#include "legalize_windows.hpp"

namespace lowering {

namespace detail {

inline Value with_strides_up_to(Int longest, const Node& node, Builder<Set<SameOps, Slice>> b) {
  const Window window = window_of(node).value();
  Ints strides;
  for (const WindowAxis& axis : window) {
    strides.push_back(std::min(axis.stride, longest));
    while (axis.stride % strides.back() != 0) --strides.back();
  }
  const std::any args = edited_args<NhwcConvolutions, NhwcPools>(node, [&](auto& each) { each.stride = strides; });
  Value y = b.rebuild(node, node.operands(), args)[0];
  for (const Int i : {0, 1}) y = slice(b, y, 1 + i, 0, node.result().size(1 + i), window[i].stride / strides[i]);
  return y;
}

}  // namespace detail

/// Brings the strides of convolutions and pools within the limit of a target.
template <class Target>
struct LimitStrides {
  using Limit = detail::LimitOf<StrideAbove, Target>;
  using removes = typename Limit::Forms;
  using emits = Set<SameOps, Slice>;
  static_assert(Limit::lowest >= 1, "no window has a stride below 1");

  Value operator()(const Node& node, Builder<emits> b) const {
    return detail::with_strides_up_to(Limit::lowest, node, b);
  }
};

}  // namespace lowering

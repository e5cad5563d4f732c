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

/// The limit is the longest stride that stays.
template <Int longest>
struct LimitStridesTo {
  static constexpr std::string_view name = "LimitStrides";
  using removes = Set<StrideAbove<longest>>;
  using emits = Set<SameOps, Slice>;

  Value operator()(const Node& node, Builder<emits> b) const { return detail::with_strides_up_to(longest, node, b); }
};

using LimitStrides = LimitStridesTo<LongStride::limit>;

}  // namespace lowering

#pragma once

#include "../common.hpp"

namespace lowering {

/// conv(pad(x))  becomes  conv(x) with more padding, if the pad adds zeros around the image only.
struct FoldPadIntoConvolution {
  using matches = NhwcConvolutions;
  using emits = Set<SameOps>;
  using prefers = Ran<ChooseLayouts, SimplifyMovement>;

  Rewrite operator()(const Node& convolution, Builder<emits> b) const {
    NhwcConv2dArgs args = convolution.args<NhwcConv2dArgs>();
    const auto padded = made_by<Pad>(args.input);
    if (!padded || !(*padded)->value.is(0)) return decline();
    const PadArgs& pad = **padded;
    if (!detail::all_are(pad.before.picked({0, 3}) + pad.after.picked({0, 3}), 0)) return decline();
    const Ints more{pad.before[1], pad.after[1], pad.before[2], pad.after[2]};
    for (Int side = 0; side < 4; ++side) args.padding[side] += more[side];
    return b.rebuild(convolution, convolution.operands().with(0, pad.self), args);
  }
};

}  // namespace lowering

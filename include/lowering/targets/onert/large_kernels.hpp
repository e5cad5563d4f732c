#pragma once

#include "../../../passes/legalize/legalize_windows.hpp"

namespace lowering {

/// With padding at the end alone, onert takes such a convolution for one without padding, and computes a single cell.
struct KernelAsLargeAsImage : Form<NhwcConv2d> {
  static bool matches(Match<NhwcConv2d> conv) {
    const Window window = conv->window();
    for (const Int i : {0, 1}) {
      const Size size = conv->input.size(1 + i);
      if (window[i].before > 0 || (size.is_fixed() && size != window[i].kernel)) return false;
    }
    return !detail::is_unpadded(window, conv->input);
  }
};

/// Pads the image with an op of its own.
struct PadImageForLargeKernel : MakePaddingExplicit {
  using removes = Set<>;
  using matches = Set<KernelAsLargeAsImage>;
  static constexpr Stage stage = Stage::Shape;
  static constexpr bool is_safeguard = true;
};

LOWERING_PASSES(PadImageForLargeKernel)

}  // namespace lowering

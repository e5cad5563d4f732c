// XNNPACK has depthwise kernels for 25 taps. Beyond that it multiplies matrices of one column, which takes five times
// as long.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A depthwise convolution in float, with more taps than XNNPACK has a kernel of that kind for.
struct DepthwiseBeyondXnnpack : Form<NhwcDepthwiseConv2d> {
  static constexpr Int most = 25;

  static bool matches(Match<NhwcDepthwiseConv2d> conv) {
    const LazyTensor* weight = unquantized_data(conv->weight);
    if (weight == nullptr || made_by<FakeQuantize>(conv->input) || !is_fixed(conv->input.shape())) return false;
    return weight->shape()[3] == conv->input.size(3) && weight->shape()[1] * weight->shape()[2] > most;
  }
};

/// Makes it the sum of a few convolutions with dilated kernels, which take its taps in turns:
///
///     rows 0 to 6  become  rows 0, 3 and 6  +  rows 1 and 4  +  rows 2 and 5
struct SplitWideDepthwise {
  using matches = Set<DepthwiseBeyondXnnpack>;
  using emits = Set<NhwcDepthwiseConv2d, Slice, Add, ClampedAdd>;
  using prefers = Ran<FoldIntoWeights, FuseActivations, FoldPadIntoConvolution>;
  static constexpr Stage stage = Stage::Optimize;

  static bool is_wanted(const Setup& setup) { return setup.options.delegates && !setup.rounds(); }

  Rewrite operator()(Match<NhwcDepthwiseConv2d> conv, Builder<emits> b) const {
    constexpr Int most_parts = 16;
    const Ints turns = fewest_turns(conv->window());
    if (product(turns) > most_parts) return decline();
    Values parts;
    Ints first{0, 0};
    do {
      parts.push_back(part(b, *conv, first, turns));
    } while (detail::advance(first, turns));

    Value sum = parts[0];
    for (const Value next : parts.first(parts.length() - 1).from(1)) sum = add(b, sum, next);
    return conv->bounds == Range{} ? add(b, sum, parts.back()) : b.make<ClampedAdd>({sum, parts.back(), conv->bounds});
  }

 private:
  /// Among how many parts the rows and the columns are dealt.
  static Ints fewest_turns(const Window& window) {
    constexpr Int most = DepthwiseBeyondXnnpack::most;
    Ints best;
    for (Int columns = std::min(window[1].kernel, most); columns > 0; --columns) {
      const Ints turns{detail::ceil_quotient(window[0].kernel, most / columns),
                       detail::ceil_quotient(window[1].kernel, columns)};
      if (best.empty() || product(turns) < product(best)) best = turns;
    }
    return best;
  }

  /// With the taps from `first` on, in steps of `turns`. The first part has the bias.
  static Value part(Builder<emits> b, const NhwcConv2dArgs& whole, const Ints& first, const Ints& turns) {
    NhwcConv2dArgs args{whole.input, {}, detail::all_are(first, 0) ? whole.bias : std::nullopt, whole.stride};
    Ints taps;
    for (const Int i : {0, 1}) {
      const WindowAxis w = whole.window()[i];
      taps.push_back(detail::ceil_quotient(w.kernel - first[i], turns[i]));
      const Int last = first[i] + (taps[i] - 1) * turns[i];
      const Int before = w.before - first[i] * w.dilation, after = w.after - (w.kernel - 1 - last) * w.dilation;
      const Int skipped = std::max<Int>(-before, 0);
      const Size read = args.input.size(1 + i) - skipped - std::max<Int>(-after, 0);
      require(never_above(1, read), {"a part would read only padding"});
      args.input = slice(b, args.input, 1 + i, skipped, read);
      args.padding[2 * i] = std::max<Int>(before, 0);
      args.padding[2 * i + 1] = std::max<Int>(after, 0);
      args.dilation[i] = taps[i] > 1 ? w.dilation * turns[i] : 1;
    }
    const LazyTensor& weight = *unquantized_data(whole.weight);
    args.weight = b.constant(weight.sliced({0, first[0], first[1], 0}, {1, taps[0], taps[1], weight.shape()[3]},
                                           {1, turns[0], turns[1], 1}));
    return b.make<NhwcDepthwiseConv2d>(args);
  }
};

LOWERING_PASSES(SplitWideDepthwise)

}  // namespace lowering

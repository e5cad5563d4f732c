#include <lowering/targets/xnnpack/wide_depthwise.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("SplitWideDepthwise deals the taps among kernels that XNNPACK has") {
  Random random(0);
  for (const Ints& kernel : {Ints{7, 7}, Ints{1, 31}, Ints{26, 1}, Ints{9, 4}, Ints{11, 11}}) {
    for (Int round = 0; round < 4; ++round) {
      Example g;
      const Ints stride{random.between(1, 2), random.between(1, 2)}, dilation{random.between(1, 2), 1};
      const Ints padding{random.between(0, 4), random.between(0, 4), random.between(0, 4), random.between(0, 4)};
      const Value x = g.input({1, kernel[0] * dilation[0] + 1, kernel[1] + 2, 2});
      g.output(g.make<NhwcDepthwiseConv2d>({x, g.weight({1, kernel[0], kernel[1], 2}), g.weight({2}), stride, padding,
                                            dilation, round == 0 ? Range{} : Range{0, 6}}));
      g.run(SplitWideDepthwise{}).changes().lacks<DepthwiseBeyondXnnpack>();
    }
  }
}

TEST_CASE("SplitWideDepthwise leaves 25 taps, and a channel multiplier") {
  Example g;
  const Value x = g.input({1, 8, 8, 2});
  g.outputs({g.make<NhwcDepthwiseConv2d>({x, g.weight({1, 5, 5, 2})}),
             g.make<NhwcDepthwiseConv2d>({x, g.weight({1, 7, 7, 4})})});
  g.run(SplitWideDepthwise{}).changes_nothing();
}

}  // namespace
}  // namespace lowering

#include <passes/all.hpp>
#include <passes/legalize/split_wide_depthwise.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("AvoidGpuFaults keeps the values of what it gives another form") {
  Example g;
  const Value x = g.input({3, 6, 7}), image = g.input({1, 5, 5, 4});
  const Value padded = pad(g, image, {0, 1, 2, 0}, {0, 0, 1, 0}, 3);
  g.outputs({sub(g, g.input({7}), g.weight({3, 6, 7})), pad_axis(g, x, 1, 1, 2), pad_axis(g, x, 2, 1, 0, -infinity),
             g.make<Flip>({x, 2}), g.make<CumSum>({x, 0}), g.make<ArgMax>({x, 2}), g.make<TopK>({x, 3}),
             g.make<NhwcAvgPool2d>({padded, {2, 2}, {1, 1}}),
             add(g, pad_axis(g, image, 3, 0, 4, 3), g.input({1, 5, 5, 8}))});
  g.run(AvoidGpuFaults{}).changes().lacks<GpuFault>();
}

TEST_CASE("AvoidGpuFaults leaves the usual layers alone") {
  Example g;
  const Value tokens = add(g, mul(g, g.input({1, 6, 7}), g.weight({7})), g.weight({1, 6, 7}));
  const Value positive = clamp(g, g.input({1, 5, 5, 4}), {0, infinity});
  g.outputs({tokens, g.make<NhwcMaxPool2d>({pad(g, positive, {0, 1, 1, 0}, {0, 1, 1, 0}), {3, 3}, {2, 2}})});
  g.run(AvoidGpuFaults{}).changes_nothing();
}

TEST_CASE("a view is copied only if writing through it would reach other readers") {
  Example g;
  const Value sum = add(g, g.input({3, 4}), 1), input = g.input({3, 4});
  g.outputs({mul(g, flatten(g, sum), 5), mul(g, sum, 2), mul(g, flatten(g, input), 5), mul(g, input, 2)});
  g.run(CopySharedViews{}).has<Slice>(1).lacks<WriteThroughSharedView>();
}

TEST_CASE("FitToGpu leaves nothing to the CPU") {
  Example g;
  const Value x = g.input({3, 5}), index = g.input_of({2, 2}, {0, 2, 1, 1}, DType::Int32);
  g.outputs({gather(g, x, 0, index), where(g, greater(g, x, 0), g.input({5}), 2), not_equal(g, x, x), div(g, x, x),
             expand(g, greater(g, x, 1), {2, 3, 5}), g.make<Linear>({x, g.input({4, 5}), g.input({4})})});
  g.run(FitToGpu{}).changes().lacks<GpuFault>().lacks<GpuFallback>();
}

TEST_CASE("FitInHalfPrecision squares nothing above one") {
  Example g;
  const Value x = mul(g, g.input({4, 16}), 900);
  const Value mean = reduce<MeanDim>(g, mul(g, x, x), {1});
  g.outputs({mul(g, x, g.make<Rsqrt>({add(g, mean, 1e-5)})), reduce<MeanDim>(g, mul(g, x, x), {0}, false)});
  const testing::Outcome fitted = g.run(FitInHalfPrecision{});
  for (const Node* each : fitted.graph().nodes_of<MeanDim>()) CHECK(made_by<Div>(each->operand(0).node().operand(0)));
}

TEST_CASE("only gathers that repeat rows and columns alike become a resize") {
  Example g;
  const Value x = g.input({2, 3, 2, 3});
  g.output(gather(g, gather(g, x, 2, Ints{0, 0, 1, 1}), 3, Ints{0, 0, 1, 1, 2, 2}));
  g.output(gather(g, gather(g, x, 2, Ints{0, 1, 1, 1}), 3, Ints{0, 0, 1, 1, 2, 2}));
  g.run(RecomposeNearestResize{}).has<NhwcResizeNearest>(1).has<Gather>(2);
}

TEST_CASE("a bilinear resize is a nearest one, smoothed") {
  const Int factor = GENERATE(2, 4, 8);
  Example g;
  const Value x = g.input({1, 3, 4, 2});
  g.outputs({g.make<NhwcResizeBilinear>({x, {3 * factor, 4 * factor}}),
             g.make<NhwcResizeBilinear>({x, {2 * factor + 1, 3 * factor + 1}, true})});
  g.run(DecomposeResizeBeyond<0>{}).has<NhwcResizeNearest>(2).lacks<Gather>();
}

TEST_CASE("ops move to the axes that an NPU has them on") {
  Example g;
  const Value x = g.input({2, 3, 4, 5});
  g.outputs({g.make<Flip>({x, 3}), g.make<ArgMax>({x, 1}), g.make<CumSum>({x, 2}), reduce<MeanDim>(g, x, {1, 3}, false),
             gather(g, x, 2, Ints{1, 2, 3, 0, 0}), pad_axis(g, cast(g, x, DType::Int32), 1, 2, 1, 7)});
  g.run(FlipAsAnImage{}).lacks<FlipOutsideAnImage>();
  g.run(FlipByGather{}).lacks<Flip>();
  g.run(MoveArgMaxLast{}).lacks<InnerArgMax>();
  g.run(MeanAsAnImage{}).lacks<MeanBeyondVela>();
  g.run(GatherBySlices{}).lacks<Gather>().has<Slice>(3);
  g.lower({target_called("exynos")}).lacks<InnerCumSum>();
  g.lower({target_called("qualcomm")}).lacks<IntegerPad>();
}

TEST_CASE("a stride over few channels folds into them") {
  const Int kernel = GENERATE(4, 5, 7), padding = GENERATE(0, 1, 3), stride = GENERATE(2, 4);
  Example g;
  g.output(g.make<NhwcConv2d>(
      {g.input({2, 5, 12, 2}), g.weight({3, 2, kernel, 2}), g.weight({3}), {2, stride}, {1, 0, padding, padding}}));
  const testing::Outcome folded = g.run(FoldStrideIntoChannels{});
  if (stride == 2) folded.lacks<ShallowStridedConvolution>();
}

TEST_CASE("a long linear layer is the sum of its halves") {
  Example g({.tolerance = 1e-3});
  g.output(g.make<Linear>({g.input({1, 66001}), g.weight({2, 66001}), g.weight({2}), {0, infinity}}));
  g.run(SplitLongLinear{}).has<Linear>(2);
}

TEST_CASE("the vendors get only the updates and activations that their builders keep") {
  Example g;
  const Value cache = g.input({2, 3, 8, 4});
  g.output(g.make<Scatter>({cache, 2, g.input_of({1}, {5}, DType::Int32), g.input({2, 3, 1, 4})}));
  g.output(g.make<Scatter>({cache, 2, g.input_of({2}, {5, 1}, DType::Int32), g.input({2, 3, 2, 4})}));
  g.output(clamp(g, g.make<NhwcAvgPool2d>({cache, {2, 2}, {1, 1}}), {0, infinity}));
  g.lower({target_called("qualcomm")}).has<UpdateSlice>(1).lacks<GeneralUpdateSlice>();
  g.lower({target_called("exynos")}).has<Clamp>(1);
}

TEST_CASE("a clamp that the scale does already is dropped") {
  const Int zero_point = GENERATE(-128, -127);
  const SharedQuantization q = share({DType::Int8, {0.02}, {zero_point}});
  Example g({.second_run = false});
  g.output(g.make<Clamp>({requantize(g, g.input({64}), q), {0, 6}}, q));
  g.run(LowerToIntegerArithmetic{}).has<Clamp>(zero_point == -128 ? 0 : 1);
}

TEST_CASE("a softmax without division is within a step of the true one") {
  const Int count = GENERATE(1, 7, 500, 3000);
  const double scale = GENERATE(0.002, 0.05, 0.5);
  const SharedQuantization steps = share({DType::Int8, {1.0 / 256}, {-128}});
  Example g({.values = false});
  const Value logits = requantize(g, mul(g, g.input({8, count}), 40 * scale), share({DType::Int8, {scale}, {3}}));
  g.output(requantize(g, g.make<Softmax>({logits, 1}, steps), nullptr));
  const Tensors inputs = random_inputs(g.graph());
  const Tensor wanted = interpret(g.graph(), inputs)[0];
  const Tensor got = interpret(g.run(LowerSoftmaxWithoutDivision{}).lacks<Softmax>().graph(), inputs)[0];
  double worst = 0;
  for (Int i = 0; i < got.count(); ++i) worst = std::max(worst, std::abs(got.real(i) - wanted.real(i)));
  CHECK(worst <= 1.0 / 256);
}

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

// Decompositions of pools, convolutions, norms and resizes.
#include <passes/decompose/decompose_adaptive_avg_pool.hpp>
#include <passes/decompose/decompose_convolutions.hpp>
#include <passes/decompose/decompose_max_pool1d.hpp>
#include <passes/decompose/decompose_max_pool2d.hpp>
#include <passes/decompose/decompose_max_pool3d.hpp>
#include <passes/decompose/decompose_max_pool_indices.hpp>
#include <passes/decompose/decompose_norms.hpp>
#include <passes/decompose/decompose_resize.hpp>
#include <passes/decompose/decompose_softmax.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeMaxPool1d pools an image of one row") {
  Example g;
  g.output(g.make<MaxPool1d>({g.input({2, 3, 9}), {3}, {2}, {1}}));
  g.run(DecomposeMaxPool1d{}).lacks<MaxPool1d>().has<MaxPool2d>(1);
  g.lower(float_targets()).has<NhwcMaxPool2d>(1);
}

TEST_CASE("DecomposeMaxPool1d honours the default stride, no batch, ceil mode and dilation") {
  Example g;
  g.output(g.make<MaxPool1d>({g.input({2, 3, 9}), {3}}));
  g.output(g.make<MaxPool1d>({g.input({3, 9}), {2}}));
  g.output(g.make<MaxPool1d>({.self = g.input({1, 2, 8}), .kernel_size = {3}, .ceil_mode = true}));
  g.output(g.make<MaxPool1d>({.self = g.input({1, 2, 11}), .kernel_size = {3}, .dilation = {2}}));
  g.run(DecomposeMaxPool1d{}).has<MaxPool2d>(4).has<DilatedMaxPool2d>(1);
}

TEST_CASE("DecomposeMaxPool2d removes dilation at any stride") {
  for (const Int stride : {1, 2, 3, 5}) {
    for (const bool ceil_mode : {false, true}) {
      Example g;
      g.output(g.make<MaxPool2d>({g.input({1, 2, 9, 10}), {3, 2}, {stride, 2}, {1, 0}, {2, 3}, ceil_mode}));
      g.output(g.make<MaxPool2d>({g.input({2, 7, 7}, DType::Int32), {2}, {stride}, {1}, {2}, ceil_mode}));
      g.run(DecomposeMaxPool2d{}).lacks<MaxPool2d>();
    }
  }
}

TEST_CASE("The passes for other pools leave a plain 2-D max pool alone") {
  Example g;
  g.output(g.make<MaxPool2d>({g.input({1, 2, 6, 6}), {2}}));
  g.run(sequence(DecomposeMaxPool1d{}, DecomposeMaxPool3d{}, DecomposeMaxPoolIndices{}, DecomposeMaxPool2d{},
                 DecomposeAdaptiveAvgPool{}))
      .changes_nothing();
}

TEST_CASE("DecomposeMaxPool3d takes two 2-D pools") {
  for (const Shape& shape : List<Shape>{{2, 2, 5, 6, 7}, {2, 5, 5, 5}}) {
    for (const Int dilation : {1, 2}) {
      Example g;
      g.output(g.make<MaxPool3d>({g.input(shape), {2, 3, 2}, {2, 1, 2}, {1, 1, 0}, {dilation}, true}));
      g.run(DecomposeMaxPool3d{}).has<MaxPool2d>(2);
    }
  }
}

TEST_CASE("DecomposeMaxPool3d finds the indices, the first of equals among them") {
  Example g;
  g.outputs(g.make_all<MaxPool3dWithIndices>({g.input({1, 2, 4, 5, 5}), {2}, {1}, {1}, {1, 2, 1}}));
  g.outputs(g.make_all<MaxPool3dWithIndices>({g.input({2, 4, 4, 4}, DType::Int32), {2}}));
  g.run(DecomposeMaxPool3d{}).has<ArgMax>(2).returns(DType::Int64, 1);
}

TEST_CASE("DecomposeMaxPoolIndices searches only if the indices are read") {
  Example g;
  const Values results = g.make_all<MaxPool2dWithIndices>({g.input({2, 2, 6, 5}), {3}, {2}, {1}, {1}, true});
  g.output(results[0]);
  g.run(DecomposeMaxPoolIndices{}).has<MaxPool2d>(1).lacks<ArgMax>();
  g.output(results[1]);
  g.run(DecomposeMaxPoolIndices{}).has<ArgMax>(1);
}

TEST_CASE("DecomposeAdaptiveAvgPool takes the cheapest spelling") {
  const auto pooled_to = [](const Ints& size) {
    Example g;
    g.output(g.make<AdaptiveAvgPool2d>({g.input({1, 2, 6, 8}), size}));
    return g.run(DecomposeAdaptiveAvgPool{});
  };
  pooled_to({1, 1}).has<MeanDim>(1);
  pooled_to({3, 2}).has<AvgPool2d>(1);
  pooled_to({4, 3}).has<Gather>(2);
  pooled_to({7, 8}).has<Gather>(1);
}

TEST_CASE("DecomposeConv3d takes a 2-D convolution for each depth of the kernel") {
  Example g;
  g.output(g.make<Conv3d>(
      {g.input({2, 4, 6, 5, 5}), g.weight({6, 2, 3, 2, 2}), g.weight({6}), {2, 1, 2}, {1, 0, 1}, {2, 1, 1}, 2}));
  g.output(g.make<Conv3d>({g.input({2, 3, 3, 3}), g.weight({1, 2, 2, 2, 2})}));
  g.run(DecomposeConv3d{}).has<Conv2d>(5);
}

TEST_CASE("DecomposeGroupedConvolution takes a convolution for each group") {
  Example g;
  g.output(g.make<NhwcConv2d>({g.input({1, 5, 5, 6}), g.weight({9, 3, 3, 2}), g.weight({9}), {2, 1}, {1, 0, 0, 1}}));
  g.run(DecomposeGroupedConvolution{}).has<NhwcConv2d>(3).has<Cat>(1);
}

TEST_CASE("DecomposeTransposeConvolution mirrors the kernel") {
  Example g;
  g.output(g.make<NhwcTransposeConv2d>({g.input({2, 3, 4, 2}), g.weight({3, 3, 2, 2}), g.weight({3}), {2, 3}}));
  g.run(DecomposeTransposeConvolution{}).has<NhwcConv2d>(1);
}

TEST_CASE("LowerLinearToConvolution keeps the bias and the activation, at any rank") {
  for (const Shape& shape : List<Shape>{{4}, {3, 4}, {2, 3, 2, 2, 4}}) {
    Example g;
    g.output(g.make<Linear>({g.input(shape), g.weight({5, 4}), g.weight({5}), {0, 6}}));
    g.run(LowerLinearToConvolution{}).has<NhwcConv2d>(1).lacks<Permute>();
  }
}

TEST_CASE("The passes for other convolutions leave a plain one alone") {
  Example g;
  g.output(g.make<NhwcConv2d>({g.input({1, 4, 4, 2}), g.weight({4, 3, 3, 2})}));
  g.output(g.make<NhwcDepthwiseConv2d>({g.input({1, 4, 4, 2}), g.weight({1, 3, 3, 4})}));
  g.output(g.make<Conv2d>({g.input({1, 2, 4, 4}), g.weight({4, 2, 3, 3})}));
  g.run(DecomposeConv3d{} | DecomposeGroupedConvolution{} | DecomposeTransposeConvolution{} |
        LowerLinearToConvolution{} | DecomposeResize{})
      .changes_nothing();
}

TEST_CASE("Each norm has a pass that takes it apart, and leaves the others") {
  for (const bool is_affine : {true, false}) {
    Example g;
    const Value x = g.input({2, 4, 3, 4});
    const auto parameter = [&](const Ints& shape) { return is_affine ? OptionalValue(g.weight(shape)) : std::nullopt; };
    g.output(
        g.make<BatchNorm>({x, parameter({4}), parameter({4}), g.weight({4}), g.constant_of({4}, {1, 2, 0.5, 0}), 0.1}));
    g.output(g.make<LayerNorm>({x, {3, 4}, parameter({3, 4}), parameter({3, 4}), 0.1}));
    g.output(g.make<RmsNorm>({x, {4}, parameter({4}), 0.1}));
    g.output(g.make<GroupNorm>({x, 2, parameter({4}), parameter({4}), 0.1}));
    g.output(g.make<NhwcInstanceNorm>({x, g.weight({4}), g.weight({4}), 0.1}));
    g.run(DecomposeBatchNorm{}).lacks<BatchNorm>().has<Rsqrt>(1);
    g.run(DecomposeLayerNorm{}).lacks<LayerNorm>().has<Rsqrt>(1);
    g.run(DecomposeRmsNorm{}).lacks<RmsNorm>().has<Rsqrt>(1);
    g.run(DecomposeGroupNorm{}).lacks<GroupNorm>().has<Rsqrt>(1);
    g.run(DecomposeInstanceNorm{}).lacks<NhwcInstanceNorm>().has<Rsqrt>(1);
  }
}

TEST_CASE("DecomposeResize honours align_corners, up and down") {
  for (const bool align_corners : {false, true}) {
    Example g;
    g.output(g.make<NhwcResizeBilinear>({g.input({1, 3, 5, 2}), {7, 2}, align_corners}));
    g.run(DecomposeResize{}).lacks<NhwcResizeBilinear>();
  }
}

TEST_CASE("DecomposeSoftmax does not overflow, and DecomposeInnerSoftmax spares the last axis") {
  Example g;
  const Value x = g.input_of({2, 2}, {1000, 999, -1000, -infinity});
  g.output(g.make<Softmax>({x, -1}));
  g.run(DecomposeSoftmax{}).lacks<Softmax>();
  g.run(DecomposeInnerSoftmax{}).changes_nothing();
  g.output(g.make<Softmax>({x, 0}));
  g.run(DecomposeInnerSoftmax{}).has<Softmax>(1);
}

TEST_CASE("The passes for norms and softmax leave a mean alone") {
  Example g;
  g.output(g.make<MeanDim>({g.input({2, 3}), {1}}));
  g.run(DecomposeBatchNorm{} | DecomposeLayerNorm{} | DecomposeRmsNorm{} | DecomposeGroupNorm{} |
        DecomposeInstanceNorm{} | DecomposeSoftmax{})
      .changes_nothing();
}

}  // namespace
}  // namespace lowering

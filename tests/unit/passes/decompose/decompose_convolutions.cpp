#include <passes/decompose/decompose_convolutions.hpp>
#include <passes/decompose/decompose_resize.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering

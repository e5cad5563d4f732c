#include <passes/decompose/decompose_adaptive_avg_pool.hpp>
#include <passes/decompose/decompose_max_pool1d.hpp>
#include <passes/decompose/decompose_max_pool2d.hpp>
#include <passes/decompose/decompose_max_pool3d.hpp>
#include <passes/decompose/decompose_max_pool_indices.hpp>

#include "../../support.hpp"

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

TEST_CASE("The passes for other pools leave a plain 2-D max pool alone") {
  Example g;
  g.output(g.make<MaxPool2d>({g.input({1, 2, 6, 6}), {2}}));
  g.run(sequence(DecomposeMaxPool1d{}, DecomposeMaxPool3d{}, DecomposeMaxPoolIndices{}, DecomposeMaxPool2d{},
                 DecomposeAdaptiveAvgPool{}))
      .changes_nothing();
}

}  // namespace
}  // namespace lowering

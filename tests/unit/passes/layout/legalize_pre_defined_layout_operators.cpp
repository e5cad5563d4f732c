#include <passes/decompose/decompose_max_pool2d.hpp>
#include <passes/layout/legalize_pre_defined_layout_operators.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("LegalizePreDefinedLayoutOperators takes convolutions of any groups, batched or not") {
  for (const Int groups : {1, 2, 4}) {
    Example g;
    g.output(g.make<Conv2d>(
        {g.input({2, 4, 6, 7}), g.weight({8, 4 / groups, 3, 2}), g.weight({8}), {2, 1}, {1, 2}, {1, 2}, groups}));
    g.output(
        g.make<Conv2d>({.input = g.input({4, 4, 4}), .weight = g.weight({4, 4 / groups, 4, 4}), .groups = groups}));
    g.run(LegalizePreDefinedLayoutOperators{})
        .has<NhwcDepthwiseConv2d>(groups == 4 ? 2 : 0)
        .never_feeds<Constant, Permute>();
  }
}

TEST_CASE("LegalizePreDefinedLayoutOperators takes padding by name, and a weight that is shared or an input") {
  Example g;
  const Value x = g.input({1, 2, 6, 6}), shared = g.weight({2, 2, 2, 4});
  g.output(g.make<Conv2dPadding>({x, shared, {}, {1}, "same", {3, 1}}));
  g.output(g.make<Conv2dPadding>({x, shared, {}, {2}, "valid"}));
  g.outputs({g.make<Sum>({shared, {1}}), g.make<Conv2d>({x, g.input({2, 2, 2, 2})})});
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcConv2d>(3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators permutes weights behind a dequantize, whose axis follows") {
  Example g;
  const Value x = g.input({1, 3, 5, 5});
  const Value by_tensor =
      g.make<DequantizePerTensor>({g.weight({3, 3, 3, 3}, DType::Int8), 0.5, 1, -128, 127, DType::Int8});
  const Value by_channel =
      g.make<DequantizePerChannel>({g.weight({3, 1, 3, 3}, DType::Int8), g.constant_of({3}, {0.5, 1, 2}),
                                    g.integers({0, 1, 2}), 0, -128, 127, DType::Int8});
  g.outputs({g.make<Conv2d>({x, by_tensor}), g.make<Conv2d>({.input = x, .weight = by_channel, .groups = 3})});
  const testing::Outcome outcome = g.run(LegalizePreDefinedLayoutOperators{});
  outcome.never_feeds<DequantizePerTensor, Permute>().never_feeds<DequantizePerChannel, Permute>();
  CHECK(outcome.only<DequantizePerChannel>()->axis == 3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators honours every argument of an average pool") {
  Example g;
  for (const Value x : {g.input({1, 2, 6, 7}), g.input({2, 5, 4})}) {
    for (const bool ceil_mode : {false, true}) {
      for (const Int padding : {0, 1}) {
        g.output(g.make<AvgPool2d>({x, {3}, {2}, {padding}, ceil_mode, true}));
        g.output(g.make<AvgPool2d>({x, {3}, {2}, {padding}, ceil_mode, false}));
        g.output(g.make<AvgPool2d>({x, {3}, {2}, {padding}, ceil_mode, false, 5}));
      }
    }
  }
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcAvgPool2d>(24);
  g.lower(float_targets());
}

TEST_CASE("LegalizePreDefinedLayoutOperators takes max pools, with their indices") {
  Example g;
  g.output(g.make<MaxPool2d>({g.input({2, 6, 6}), {3}, {2}, {1}, {1}, true}));
  g.output(g.make<MaxPool2d>({g.input({1, 2, 4, 4}, DType::UInt8), {2}}));
  g.outputs(g.make_all<MaxPool2dWithIndices>({g.input({1, 2, 5, 6}), {2, 3}, {2}, {1}}));
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcMaxPool2d>(3).returns(DType::UInt8, 1).returns(DType::Int64, 3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators takes instance norms, with or without parameters") {
  Example g;
  g.output(g.make<InstanceNorm>({g.input({2, 3, 3, 3}), g.weight({3}), g.weight({3}), 0.1}));
  g.outputs(
      {g.make<InstanceNorm>({g.input({2, 3, 5})}), g.make<InstanceNorm>({g.input({1, 2, 2, 3, 2}), g.weight({2})})});
  g.run(LegalizePreDefinedLayoutOperators{}).has<NhwcInstanceNorm>(3);
}

TEST_CASE("LegalizePreDefinedLayoutOperators leaves channels-last ops, and refuses dilation") {
  Example g;
  const Value x = g.input({1, 5, 5, 5});
  g.output(g.make<NhwcMaxPool2d>({x, {2, 2}, {1, 1}}));
  g.run(LegalizePreDefinedLayoutOperators{}).changes_nothing();
  g.output(g.make<MaxPool2d>({x, {2}, {1}, {0}, {2}}));
  g.is_refused_by(LegalizePreDefinedLayoutOperators{}, "run DecomposeMaxPool2d first");
}

}  // namespace
}  // namespace lowering

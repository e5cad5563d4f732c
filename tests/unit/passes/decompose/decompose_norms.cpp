#include <passes/decompose/decompose_norms.hpp>
#include <passes/decompose/decompose_softmax.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

TEST_CASE("The passes for norms and softmax leave a mean alone") {
  Example g;
  g.output(g.make<MeanDim>({g.input({2, 3}), {1}}));
  g.run(DecomposeBatchNorm{} | DecomposeLayerNorm{} | DecomposeRmsNorm{} | DecomposeGroupNorm{} |
        DecomposeInstanceNorm{} | DecomposeSoftmax{})
      .changes_nothing();
}

}  // namespace
}  // namespace lowering

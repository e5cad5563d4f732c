#include <passes/decompose/decompose_adaptive_avg_pool.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering

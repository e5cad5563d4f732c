#include <passes/decompose/decompose_any.hpp>
#include <passes/decompose/decompose_cdist.hpp>
#include <passes/decompose/decompose_mean_dim.hpp>
#include <passes/decompose/decompose_reductions.hpp>
#include <passes/decompose/decompose_scatter.hpp>
#include <passes/decompose/decompose_top_k.hpp>
#include <passes/decompose/decompose_var.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeMeanDim sums and multiplies once, over any axes") {
  for (const Ints& axes : List<Ints>{{}, {0}, {-1}, {-2, -1}, {4, 0, 2}}) {
    for (const bool keepdim : {false, true}) {
      Example g;
      g.output(g.make<MeanDim>({g.input({2, 3, 2, 3, 3}), axes, keepdim}));
      g.run(DecomposeMeanDim{}).has<Mul>(1).has_at_least<Sum>(1).lacks<AvgPool2d, NhwcPools, Permute>();
    }
  }
}

TEST_CASE("DecomposeMeanDim takes a scalar and a dynamic count") {
  Example g;
  g.outputs({g.make<MeanDim>({g.input({})}), g.make<MeanDim>({g.input({Size::symbol("n", 5), 2}), {0}})});
  g.run(DecomposeMeanDim{}).has<Div>(1);
}

TEST_CASE("The passes for other reductions leave a sum and a maximum alone") {
  Example g;
  g.outputs({g.make<Sum>({g.input({2, 3}), {1}}), g.make<Amax>({g.input({2, 3})})});
  g.run(sequence(DecomposeMeanDim{}, DecomposeAny{}, DecomposeVar{}, DecomposeCDist{}, DecomposeAmin{}, DecomposeProd{},
                 DecomposeCumSum{}, DecomposeTopK{}, DecomposeScatter{}))
      .changes_nothing();
}

}  // namespace
}  // namespace lowering

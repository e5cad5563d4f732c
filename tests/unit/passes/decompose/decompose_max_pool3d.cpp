#include <passes/decompose/decompose_max_pool3d.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering

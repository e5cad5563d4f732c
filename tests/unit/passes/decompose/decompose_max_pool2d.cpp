#include <passes/decompose/decompose_max_pool2d.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering

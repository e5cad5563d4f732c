#include <passes/decompose/decompose_resize.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("DecomposeResize honours align_corners, up and down") {
  for (const bool align_corners : {false, true}) {
    Example g;
    g.output(g.make<NhwcResizeBilinear>({g.input({1, 3, 5, 2}), {7, 2}, align_corners}));
    g.run(DecomposeResize{}).lacks<NhwcResizeBilinear>();
  }
}

}  // namespace
}  // namespace lowering

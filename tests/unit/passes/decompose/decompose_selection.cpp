#include <passes/decompose/decompose_scan.hpp>
#include <passes/decompose/decompose_selection.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a box is suppressed only above the threshold, and only by one that is kept") {
  Example g;
  const Value boxes = g.input_of({5, 4}, {0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1, 0, 0, 2, 1, 3, 3, 1, 1});
  g.outputs(suppress(g, boxes, 0.5));
  CHECK(g.evaluate()[0].reals() + g.evaluate()[1].reals() == Reals{0, 2, 3, 4, 0, 4});
  g.run(sequence(DecomposeNms{}, UnrollScan{})).lacks<Nms>();
}

}  // namespace
}  // namespace lowering

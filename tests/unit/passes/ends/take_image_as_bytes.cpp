#include <passes/ends/take_image_as_bytes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("TakeImageAsBytes normalizes each channel, and wants exactly one image") {
  Example g;
  g.output(g.make<Neg>({g.input({1, 2, 1, 2})}));
  const TakeImageAsBytes pass{{{100, 0}, {2, 4}}};
  Graph graph = clone(g.graph());
  run(pass, graph);
  const Tensor pixels(DType::UInt8, {1, 1, 2, 2}, {0, 8, 255, 200});
  CHECK(graph.inputs()[0].type() == pixels.type());
  CHECK(interpret(graph, {pixels})[0].reals() == Reals{50, -77.5, -2, -50});
  g.output(g.make<Neg>({g.input({1, 2, 3, 3})}));
  g.is_refused_by(pass, "the program has 2");
}

}  // namespace
}  // namespace lowering

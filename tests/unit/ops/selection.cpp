#include <ops/selection.hpp>

#include "../helpers/selections.hpp"

namespace lowering {
namespace {

TEST_CASE("a size that the data defines outlives cleaning up, copying and printing") {
  Example g;
  g.output(arange(g, positives(g, g.input_of({4}, {1, -1, 2, 3})).size(0) * 2));
  CHECK(g.evaluate()[0].reals() == Reals{0, 1, 2, 3, 4, 5});
  g.lower({target_called("tflite"), target_called("circle")}).lacks<Nonzero, Arange>();
  CHECK(g.evaluate(parse_graph<AllOps>(to_text(g.graph()))) == g.evaluate());
}

}  // namespace
}  // namespace lowering

#include <lowering/targets/litert/shared_views.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("a view is copied only if writing through it would reach other readers") {
  Example g;
  const Value sum = add(g, g.input({3, 4}), 1), input = g.input({3, 4});
  g.outputs({mul(g, flatten(g, sum), 5), mul(g, sum, 2), mul(g, flatten(g, input), 5), mul(g, input, 2)});
  g.run(CopySharedViews{}).has<Slice>(1).lacks<WriteThroughSharedView>();
  g.lower({target_called("tflite"), target_called("circle")}).has<Slice>(1);
}

}  // namespace
}  // namespace lowering

#include "../support.hpp"

namespace lowering {
namespace {

TEST_CASE("Draws are neither folded nor merged, and a target that has none says what to do") {
  Example g;
  const DrawArgs args{g.integers({4}), {4}};
  const Value first = g.make<Draw>(args), second = g.make<Draw>(args);
  g.output(add(g, g.input({4}), sub(g, first, second)));
  g.lower({target_called("tflite")}).has<Draw>(2);
  g.is_refused_by(RemoveDeadCode{} | RefuseDraws{}, "--noise inputs");
}

}  // namespace
}  // namespace lowering

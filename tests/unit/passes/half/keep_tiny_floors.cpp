#include <passes/half/keep_tiny_floors.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

TEST_CASE("A floor that float16 takes for zero still guards a logarithm and a quotient") {
  Example g;
  const Value x = g.input_of({4}, {0, 0.5, 0, 7});
  const Value floored = GENERATE(true, false) ? add(g, x, 1e-10) : clamp(g, x, {1e-10, infinity});
  g.output(GENERATE(true, false) ? g.make<Log>({floored}) : div(g, mul(g, x, x), floored));
  check_mended_for_half(g, KeepTinyFloors{});
}

}  // namespace
}  // namespace lowering

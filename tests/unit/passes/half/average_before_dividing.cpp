#include <passes/half/average_before_dividing.hpp>

#include "../../helpers/half.hpp"

namespace lowering {
namespace {

TEST_CASE("A sum that is divided by a number does not overflow first") {
  Example g;
  g.output(div(g, reduce<Sum>(g, add(g, g.input({2, 500}), 200), {1}, false), 250));
  check_mended_for_half(g, AverageBeforeDividing{});
}

}  // namespace
}  // namespace lowering

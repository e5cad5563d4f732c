#include <lowering/targets/litert/sizes_on_resize.hpp>
#include <passes/legalize/materialize_sizes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("ComputeSizesOnResize counts out sums, extremes and quotients, whatever the signs on the way") {
  const Size n = Size::symbol("n", GENERATE(1, 2, 7, 20)), m = Size::symbol("m", GENERATE(1, 9));
  for (const Size& size : {n + m, n * m + 3, min(n, 4), max(n - m, 2), floor_div(n - 5, 3) + 2, floor_div(n + m, 2),
                           min(n - 3, m - 8) + 7, max(n - 3, 0) * max(m - n, 1)}) {
    Example g;
    g.input({n, m});
    g.output(arange(g, size));
    g.run(sequence(MaterializeSizes{}, ComputeSizesOnResize{})).lacks<Add, Minimum, Maximum, FloorDiv>();
  }
}

TEST_CASE("ComputeSizesOnResize leaves a size that is too large to count to") {
  Example g;
  const Size n = Size::symbol("n", 3);
  g.input({n});
  g.output(arange(g, floor_div(n * 3'000'001, 2'000'000)));
  g.run(sequence(MaterializeSizes{}, ComputeSizesOnResize{})).has<FloorDiv>(1);
}

}  // namespace
}  // namespace lowering

#include <lowering/targets/gpu/avoid_fallbacks.hpp>
#include <lowering/targets/gpu/forms.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FitToGpu leaves nothing to the CPU") {
  Example g;
  const Value x = g.input({3, 5}), index = g.input_of({2, 2}, {0, 2, 1, 1}, DType::Int32);
  g.outputs({gather(g, x, 0, index), where(g, greater(g, x, 0), g.input({5}), 2), not_equal(g, x, x), div(g, x, x),
             expand(g, greater(g, x, 1), {2, 3, 5}), g.make<Linear>({x, g.input({4, 5}), g.input({4})})});
  g.run(FitToGpu{}).changes().lacks<GpuFault>().lacks<GpuFallback>();
}

}  // namespace
}  // namespace lowering

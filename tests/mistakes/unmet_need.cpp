// error: WrongOrder<Move<WidenHalfStatistics>, Before<DecomposeLayerNorm>, ItEstablishes<WideStatistics>>
#include <lowering/pipeline/lower.hpp>
#include <passes/decompose/decompose_norms.hpp>
#include <passes/legalize/legalize_dtypes.hpp>

namespace unmet_need {
using namespace lowering;

struct Backend {
  using accepts = AllOps;
};

Lowering lower_norms() {
#ifdef MISTAKE
  return lower<Set<LayerNorm>, Backend>(DecomposeLayerNorm{} | WidenHalfStatistics{});
#else
  return lower<Set<LayerNorm>, Backend>(WidenHalfStatistics{} | DecomposeLayerNorm{});
#endif
}

}  // namespace unmet_need

// error: RefuseHidesAPass<StopRefusing<Neg>, ItIsRemovedBy<DecomposeNeg>>
#include <lowering/pipeline/lower.hpp>
#include <passes/decompose/decompose_arithmetic.hpp>

namespace refuse_hides_a_pass {
using namespace lowering;

struct Backend {
  using accepts = Set<Floor, Mul>;
};

Lowering lower_rounding() {
#ifdef MISTAKE
  return lower<Set<Ceil, Round>, Backend>(DecomposeNeg{} | DecomposeCeil{} | Refuse<Round, Neg>{});
#else
  return lower<Set<Ceil, Round>, Backend>(DecomposeCeil{} | DecomposeNeg{} | Refuse<Round>{});
#endif
}

}  // namespace refuse_hides_a_pass

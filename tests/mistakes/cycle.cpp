// error: Cycle<Between<DecomposeReciprocal, DecomposeDiv>, OneEmits<Div>, RunThemTogetherOrDeclareNeverAdds>
#include <lowering/pipeline/edit.hpp>
#include <passes/decompose/decompose_arithmetic.hpp>

namespace cycle {
using namespace lowering;

auto sorted() {
#ifdef MISTAKE
  return ordered(DecomposeReciprocal{}, DecomposeDiv{});
#else
  return ordered(DecomposeReciprocal{}, DecomposeSqrt{});
#endif
}

}  // namespace cycle

// error: MissingPass<AddAPassThatRemoves<Reciprocal>, After<DecomposeSqrt>>
#include <lowering/pipeline/lower.hpp>
#include <passes/decompose/decompose_arithmetic.hpp>

namespace missing_pass {
using namespace lowering;

struct Backend {
  using accepts = Set<Rsqrt, Div>;
};

Lowering lower_roots() {
#ifdef MISTAKE
  return lower<Set<Sqrt>, Backend>(DecomposeSqrt{});
#else
  return lower<Set<Sqrt>, Backend>(DecomposeSqrt{} | DecomposeReciprocal{});
#endif
}

}  // namespace missing_pass

// error: MissingPasses<AcceptRefuseOrRemove<Sin, Cos, Exp>>
#include <lowering/pipeline/lower.hpp>
#include <ops/unary.hpp>

namespace missing_passes {
using namespace lowering;

struct Backend {
  using accepts = Set<Neg>;
};

Lowering lower_functions() {
#ifdef MISTAKE
  return lower<Set<Sin, Neg, Cos, Exp>, Backend>(sequence());
#else
  return lower<Set<Sin, Neg, Cos, Exp>, Backend>(Refuse<TheRest>{});
#endif
}

}  // namespace missing_passes

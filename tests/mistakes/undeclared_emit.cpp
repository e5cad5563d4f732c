// error: UndeclaredEmit<AddOp<Neg>, ToTheEmitsOf<RoundUp>>
#include <lowering/ir/builder.hpp>
#include <ops/unary.hpp>

namespace undeclared_emit {
using namespace lowering;

struct RoundUp {
  using removes = Set<Ceil>;
#ifdef MISTAKE
  using emits = Set<Floor>;
#else
  using emits = Set<Floor, Neg>;
#endif

  Value operator()(Match<Ceil> rounded, Builder<RoundUp> b) const {
    return b.make<Neg>({b.make<Floor>({b.make<Neg>({rounded->self})})});
  }
};

}  // namespace undeclared_emit

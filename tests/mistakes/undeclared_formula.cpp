// error: UndeclaredEmit<AddOp<Add>, ToTheEmitsOf<Set<Mul>>>
#include <ops/formula.hpp>

namespace undeclared_formula {
using namespace lowering;

Value squared(Builder<Set<Mul>> b, const Formula<>& x) {
#ifdef MISTAKE
  return b(x * x + 1);
#else
  return b(x * x);
#endif
}

}  // namespace undeclared_formula

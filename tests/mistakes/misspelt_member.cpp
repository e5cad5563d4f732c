// error: rename the member `avoid` to `avoids`
#include <lowering/pipeline/lower.hpp>

namespace misspelt_member {
using namespace lowering;

struct Backend {
  using accepts = Set<Div>;
#ifdef MISTAKE
  using avoid = Set<InexactQuotient>;
#else
  using avoids = Set<InexactQuotient>;
#endif
};

Lowering nothing() { return lower<Set<Div>, Backend>(sequence()); }

}  // namespace misspelt_member

// error: PassNeverRuns<Move<FuseSines>, Before<DropSines>, WhichRemovesEvery<Sin>>
#include <lowering/pipeline/lower.hpp>

namespace late_fusion {
using namespace lowering;

struct FuseSines {
  using matches = Set<Sin>;
  Rewrite operator()(Match<Sin> /*sine*/, Builder<Set<>> /*b*/) const { return decline(); }
};

struct DropSines : FuseSines {
  using removes = Set<Sin>;
};

struct Backend {
  using accepts = Set<>;
};

Lowering fuse() {
#ifdef MISTAKE
  return lower<Set<Sin>, Backend>(DropSines{} | FuseSines{});
#else
  return lower<Set<Sin>, Backend>(FuseSines{} | DropSines{});
#endif
}

}  // namespace late_fusion

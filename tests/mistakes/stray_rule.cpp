// error: AddTheRootOfEachRuleToTheMatchesOf<FoldSigns>
#include <lowering/pipeline/pipeline.hpp>
#include <ops/unary.hpp>

namespace stray_rule {
using namespace lowering;

struct FoldSigns {
  using emits = Set<>;
#ifdef MISTAKE
  using matches = Set<Neg>;
#else
  using matches = Set<Neg, Abs>;
#endif

  Rewrite operator()(Match<Neg> negation, Builder<emits> b) const;
  Rewrite operator()(Match<Abs> magnitude, Builder<emits> b) const;
};

PassResult fold(Graph& graph) { return run(FoldSigns{}, graph); }

}  // namespace stray_rule

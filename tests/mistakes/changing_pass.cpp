// error: PassNeverRuns<MakeTheCallOperatorConstIn<CountRuns>>
#include <lowering/pipeline/pipeline.hpp>

namespace changing_pass {
using namespace lowering;

struct CountRuns {
  using emits = Set<>;
#ifdef MISTAKE
  PassResult operator()(Graph& graph);
#else
  PassResult operator()(Graph& graph) const;
#endif
};

PassResult count(Graph& graph) { return run(CountRuns{}, graph); }

}  // namespace changing_pass

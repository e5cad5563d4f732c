// Removes nodes that no output needs. Rewrites clean up after themselves, so this is for imported and hand-built
// graphs.
#pragma once

#include "../common.hpp"

namespace lowering {

struct RemoveDeadCode {
  using emits = Set<>;
  using establishes = Set<NoDeadCode>;

  PassResult operator()(Graph& graph) const { return {graph.erase_unused()}; }
};

}  // namespace lowering

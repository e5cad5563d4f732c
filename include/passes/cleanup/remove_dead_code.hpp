#pragma once

#include "../common.hpp"

namespace lowering {

/// Removes nodes that no output needs. Rewrites clean up after themselves, so this is for imported and hand-built
/// graphs.
struct RemoveDeadCode {
  using emits = Set<>;

  PassResult operator()(Graph& graph) const { return {graph.erase_unused()}; }
};

}  // namespace lowering

// Checks that a graph is well formed: no cycle, no dead operand, true use counts, and types that follow from the ops.
#pragma once

#include "graph.hpp"

namespace lowering {

/// Throws an Error that names the first malformed node.
void verify(const Graph& graph);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "verify-inl.hpp"
#endif

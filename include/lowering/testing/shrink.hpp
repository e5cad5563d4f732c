// Puts random graphs through a test, and cuts the first that fails down to the few nodes that matter.
#pragma once

#include <range/v3/algorithm/find_if.hpp>

#include "example.hpp"
#include "random_graph.hpp"

namespace lowering::testing {

/// A graph of which `fails` still holds, and from which no single op or output can be taken.
Graph shrink(Graph graph, const std::function<bool(const Graph&)>& fails);

/// Which random graphs to try.
struct Seeds {
  std::uint64_t first = 0, count = 50;
  Int size = 10;  ///< of each graph, in ops
};

/// Calls `test` on random graphs. If it throws a Failure, this throws that of the shrunken graph, with the seed.
void for_random_graphs(const Seeds& seeds, const std::function<void(const Example&)>& test,
                       const Checks& checks = {.tolerance = 1e-3}, const Caller& caller = Caller::current());

}  // namespace lowering::testing

#ifndef LOWERING_COMPILED
#include "shrink-inl.hpp"
#endif

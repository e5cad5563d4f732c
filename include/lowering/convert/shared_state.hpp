// Prepares the programs of one file to share their state, which then is no longer among their ends.
#pragma once

#include <lowering/ir/builder.hpp>

namespace lowering {

/// A program, and the name of its signature.
struct NamedGraph {
  std::string name;
  Graph graph;
};

/// Whether two programs have a buffer of the same name as state.
bool have_common_state(const List<NamedGraph>& programs);

/// Names all state by its buffer, and drops what no output of any program can ever depend on.
void share_state(List<NamedGraph>& programs);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "shared_state-inl.hpp"
#endif

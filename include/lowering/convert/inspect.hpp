// Explains a graph: why each transpose is there, and a Graphviz picture coloured by layout.
#pragma once

#include <string>

#include "import_programs.hpp"
#include "lower_and_write.hpp"

namespace lowering {

/// A line for each transpose: what it moves, and the two things whose layouts it stands between.
List<std::string> explain_transposes(const Graph& graph);

/// Channels-last ops are blue, and transposes orange.
std::string to_dot(const Graph& graph);

/// A program before and after lowering, as far as either went.
struct Inspection {
  Graph imported, lowered;
  List<Problem> problems;  ///< what stands in the way of converting it
};

/// Imports and lowers as convert() does, but writes nothing and throws no refusal.
Inspection inspect(const std::filesystem::path& archive, const Target& target, const Registry& registry,
                   const ConvertOptions& options = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "inspect-inl.hpp"
#endif

// The first half of a conversion: from archives to graphs.
#pragma once

#include <filesystem>
#include <lowering/pt2/registry.hpp>

#include "options.hpp"
#include "shared_state.hpp"

namespace lowering {

namespace detail {

/// As import_pt2(), but an error names the file.
Graph import_whole(const std::filesystem::path& archive, const Registry& registry, const List<FixedDim>& dims);

}  // namespace detail

/// Reads the archives. If a program cannot be imported, the error also lists what `target` would refuse.
List<NamedGraph> import_programs(const List<std::filesystem::path>& archives, const Target& target,
                                 const Registry& registry, const ConvertOptions& options = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "import_programs-inl.hpp"
#endif

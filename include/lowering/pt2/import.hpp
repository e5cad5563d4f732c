// Reads a .pt2 archive into a Graph. Weights stay in the file until they are written out.
#pragma once

#include "aten/all.hpp"
#include "import/program_importer.hpp"

namespace lowering {

/// Throws an Error that lists every op that cannot be imported.
inline Graph import_pt2(const SharedStorage& archive, const Registry& registry, const List<FixedDim>& dims = {}) {
  detail::Imported imported = detail::import_program(archive, registry, dims);
  detail::require_no_problems(imported.problems);
  return std::move(imported.graph);
}

inline Graph import_pt2(const std::filesystem::path& path, const Registry& registry, const List<FixedDim>& dims = {}) {
  return import_pt2(detail::open_archive(path), registry, dims);
}

/// With the stock operators. A default argument would make every includer compile them.
template <class Archive>
Graph import_pt2(const Archive& archive) {
  return import_pt2(archive, aten_registry());
}

}  // namespace lowering

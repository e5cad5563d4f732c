// Starts the importer.
#pragma once

#include "import.hpp"
#include "import/program_importer.hpp"

namespace lowering {

LOWERING_INLINE Graph import_pt2(const SharedStorage& archive, const Registry& registry, const List<FixedDim>& dims) {
  detail::Imported imported = detail::import_program(archive, registry, dims);
  detail::require_no_problems(imported.problems);
  return std::move(imported.graph);
}

LOWERING_INLINE Graph import_pt2(const std::filesystem::path& path, const Registry& registry,
                                 const List<FixedDim>& dims) {
  return import_pt2(detail::open_archive(path), registry, dims);
}

}  // namespace lowering

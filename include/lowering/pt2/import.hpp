// Reads a .pt2 archive into a Graph. Weights stay in the file until they are written out.
#pragma once

#include <filesystem>

#include "../../ops/all.hpp"
#include "import/fixed_dim.hpp"
#include "registry.hpp"

namespace lowering {

/// The operators that the library imports. A host adds its own to this. It is a template so that a program which does
/// not call it does not compile the spellings.
template <class Deferred = void>
Registry aten_registry();

/// Throws an Error that lists every op that cannot be imported.
Graph import_pt2(const SharedStorage& archive, const Registry& registry, const List<FixedDim>& dims = {});

Graph import_pt2(const std::filesystem::path& path, const Registry& registry, const List<FixedDim>& dims = {});

/// With the stock operators. A default argument would make every includer compile them.
template <class Archive>
Graph import_pt2(const Archive& archive) {
  return import_pt2(archive, aten_registry());
}

}  // namespace lowering

#ifdef LOWERING_COMPILED
extern template lowering::Registry lowering::aten_registry<void>();
#else
#include "aten/all.hpp"
#include "import-inl.hpp"
#endif

// The stock targets and the importer, without the types of their passes. It is the quickest way in for a host that
// links lowering::compiled and edits no pipeline.
#pragma once

#include "convert/options.hpp"
#include "convert/report.hpp"
#include "pt2/registry.hpp"

namespace lowering::compiled {

/// The same as stock_targets().
List<Target> targets();

/// The target of that name. Of several, the extension of `output` chooses; with no name, it alone does.
Target target(const std::string& name, const std::filesystem::path& output = {});

/// The same as aten_registry().
Registry registry();

/// Reads an archive as a graph.
Graph import_pt2(const std::filesystem::path& archive, const Registry& operators = registry(),
                 const List<FixedDim>& dims = {});

/// Imports, lowers and writes. Several archives become the entry points of one file.
Report convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output, const Target& target,
               const Registry& operators = registry(), const ConvertOptions& options = {});

}  // namespace lowering::compiled

// A graph from a file that is either an archive or a text.
#pragma once

#include "../../ops/all.hpp"
#include "../ir/parse.hpp"
#include "import_programs.hpp"

namespace lowering {

/// A file whose name ends in .pt2 is imported. Any other is parsed, with `Ops` for the ops that it may name.
template <class Ops = AllOps>
Graph read_graph(const std::filesystem::path& path, const Registry& registry, const List<FixedDim>& dims = {}) {
  if (path.extension() == ".pt2") {
    detail::Imported imported = detail::import_file(path, registry, dims);
    detail::require_no_problems(imported.problems);

    return std::move(imported.graph);
  }
  require(dims.empty(), {"sizes can be fixed only in an archive; edit the text instead"});
  const detail::FileStorage file(path);
  const Bytes bytes = file.read(0, file.size());
  try {
    return parse_graph<Ops>({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  } catch (const Error& error) {
    fail({path.string(), ": ", error.what()});
  }
}

}  // namespace lowering

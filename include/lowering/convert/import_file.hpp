// Imports one archive, and keeps what stands in the way of converting it.
#pragma once

#include <lowering/pipeline/lower.hpp>
#include <lowering/pt2/import/program_importer.hpp>

namespace lowering::detail {

/// The problems of an import, with those that lowering its remains brings to light.
inline List<Problem> all_problems(Imported& imported, const Lowering& lowering) {
  List<Problem> problems = imported.problems;
  try {
    (problems.empty() ? lowering : lowering.without_ends())(imported.graph);  // the ends of a part mean nothing
  } catch (const Error& error) {
    if (problems.empty() && error.problems().empty()) return {{{"the program", {}, {}, {}}, error.what()}};
    Dictionary<std::string> known;
    for (const Problem& problem : problems) known.insert(to_string(problem));
    for (const Problem& problem : error.problems()) {
      if (!known.contains(to_string(problem))) problems.push_back(problem);
    }
  }
  return problems;
}

inline List<FixedDim> dims_for(const std::string& program, List<FixedDim> dims) {
  for (FixedDim& dim : dims) {
    if (dim.input.starts_with(program + "/")) dim.input.erase(0, program.size() + 1);
  }
  dims.erase_if([](const FixedDim& dim) { return dim.input.find('/') != std::string::npos; });
  return dims;
}

inline Imported import_file(const Path& path, const Registry& registry, const List<FixedDim>& dims,
                            const BufferUses* used_by_any = nullptr, Checkpoint* checkpoint = nullptr) {
  const SharedStorage file = open_archive(path);
  try {
    return import_program(file, registry, dims_for(path.stem().string(), dims), used_by_any, checkpoint);
  } catch (const Error& error) {
    throw Error(printable(path.string()) + ": " + error.what());
  }
}

}  // namespace lowering::detail

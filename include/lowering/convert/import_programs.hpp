// The first half of a conversion: from archives to graphs.
#pragma once

#include "../pt2/import/program_importer.hpp"
#include "options.hpp"
#include "shared_state.hpp"

namespace lowering {

namespace detail {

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
                            const BufferTypes* written_by_any = nullptr) {
  const SharedStorage file = open_archive(path);
  try {
    return import_program(file, registry, dims_for(path.stem().string(), dims), written_by_any);
  } catch (const Error& error) {
    throw Error(printable(path.string()) + ": " + error.what());
  }
}

/// A buffer that any program writes is state in each that reads it. Those that took it for a constant are read again.
inline List<Imported> import_files(const List<Path>& archives, const Registry& registry, const List<FixedDim>& dims) {
  BufferTypes written;
  List<Imported> programs;
  for (const Path& archive : archives) {
    programs.push_back(import_file(archive, registry, dims, archives.size() > 1 ? &written : nullptr));
    for (const auto& [name, type] : programs.back().written) written.insert(name, type);
  }
  const auto is_written = [&](const auto& buffer) { return written.contains(buffer.key); };
  for (Int i = 0; i < archives.length(); ++i) {
    if (std::any_of(programs[i].read.begin(), programs[i].read.end(), is_written))
      programs[i] = import_file(archives[i], registry, dims, &written);
  }
  return programs;
}

inline void check_program_names(const List<Path>& archives, const List<FixedDim>& dims) {
  require(!archives.empty(), {"there is no program to convert"});
  List<std::string> names;
  for (const Path& archive : archives) {
    require(!names.contains(archive.stem().string()),
            {"two programs are called ", archive.stem().string(), "; rename one, since the name is its signature's"});
    names.push_back(archive.stem().string());
  }
  for (const FixedDim& dim : dims) {
    const std::size_t slash = dim.input.find('/');
    require(slash == std::string::npos || names.contains(dim.input.substr(0, slash)),
            {"no program is called ", dim.input.substr(0, slash)});
  }
}

}  // namespace detail

/// Reads the archives. If a program cannot be imported, the error also lists what `target` would refuse.
inline List<NamedGraph> import_programs(const List<std::filesystem::path>& archives, const Target& target,
                                        const Registry& registry, const ConvertOptions& options = {}) {
  detail::check_program_names(archives, options.dims);
  List<NamedGraph> programs;
  for (detail::Imported& imported : detail::import_files(archives, registry, options.dims)) {
    const std::filesystem::path& archive = archives[programs.length()];
    if (!imported.problems.empty())
      detail::require_no_problems(detail::all_problems(imported, target.lowering(options.lowering)));
    programs.push_back({archives.size() == 1 ? target.sole_entry : archive.stem().string(), std::move(imported.graph)});
  }
  return programs;
}

}  // namespace lowering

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
                            const BufferUses* used_by_any = nullptr) {
  const SharedStorage file = open_archive(path);
  try {
    return import_program(file, registry, dims_for(path.stem().string(), dims), used_by_any);
  } catch (const Error& error) {
    throw Error(printable(path.string()) + ": " + error.what());
  }
}

/// A buffer that is a view of some state in one program must be a view of the same state wherever it is used.
inline void require_same_base(const std::string& view, const std::string& base, const List<Imported>& programs) {
  for (const Imported& program : programs) {
    const BufferUses& uses = program.buffers;
    const std::string* own_base = uses.base_of.find(view);
    const bool is_used = uses.read.contains(view) || uses.written.contains(view);
    require(!is_used || base == (own_base != nullptr ? *own_base : view),
            {"the buffers ", view, " and ", base, " share memory that is written to, but not in every archive",
             "; register one buffer, and take its views in forward()"});
  }
}

/// Memory that any program writes is state in each that reads it, under whichever name. A program is read again if
/// what the others do may change its state.
inline List<Imported> import_files(const List<Path>& archives, const Registry& registry, const List<FixedDim>& dims) {
  BufferUses all;
  List<Imported> programs;
  for (const Path& archive : archives) {
    programs.push_back(import_file(archive, registry, dims, archives.size() > 1 ? &all : nullptr));
    for (const auto& [name, type] : programs.back().buffers.read) all.read.insert(name, type);
    for (const auto& [name, type] : programs.back().buffers.written) all.written.insert(name, type);
  }
  const auto is_written = [&](const std::string& name) { return all.written.contains(name); };
  for (Int i = 0; i < archives.length(); ++i) {
    List<std::string> doubtful = programs[i].buffers.entangled;
    for (const auto& buffer : programs[i].buffers.read) doubtful.push_back(buffer.key);
    if (ranges::any_of(doubtful, is_written)) programs[i] = import_file(archives[i], registry, dims, &all);
  }
  for (const Imported& program : programs) {
    for (const auto& [view, base] : program.buffers.base_of) require_same_base(view, base, programs);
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

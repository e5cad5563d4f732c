// Imports several archives so that they agree on their state.
#pragma once

#include "import_file.hpp"
#include "import_programs.hpp"

namespace lowering {

namespace detail {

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
inline List<Imported> import_files(const List<Path>& archives, const Registry& registry,
                                   const ConvertOptions& options) {
  Checkpoint checkpoint(options.checkpoint);
  BufferUses all;
  List<Imported> programs;
  for (const Path& archive : archives) {
    programs.push_back(import_file(archive, registry, options.dims, archives.size() > 1 ? &all : nullptr, &checkpoint));
    for (const auto& [name, type] : programs.back().buffers.read) all.read.insert(name, type);
    for (const auto& [name, type] : programs.back().buffers.written) all.written.insert(name, type);
  }
  checkpoint.require_all_claimed();
  const auto is_written = [&](const std::string& name) { return all.written.contains(name); };
  for (Int i = 0; i < archives.length(); ++i) {
    List<std::string> doubtful = programs[i].buffers.entangled;
    for (const auto& buffer : programs[i].buffers.read) doubtful.push_back(buffer.key);
    if (ranges::any_of(doubtful, is_written))
      programs[i] = import_file(archives[i], registry, options.dims, &all, &checkpoint);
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

LOWERING_INLINE Graph import_whole(const Path& archive, const Registry& registry, const List<FixedDim>& dims) {
  Imported imported = import_file(archive, registry, dims);
  require_no_problems(imported.problems);
  return std::move(imported.graph);
}

}  // namespace detail

LOWERING_INLINE List<NamedGraph> import_programs(const List<std::filesystem::path>& archives, const Target& target,
                                                 const Registry& registry, const ConvertOptions& options) {
  detail::check_program_names(archives, options.dims);
  List<NamedGraph> programs;
  for (detail::Imported& imported : detail::import_files(archives, registry, options)) {
    const std::filesystem::path& archive = archives[programs.length()];
    if (!imported.problems.empty())
      detail::require_no_problems(detail::all_problems(imported, target.lowering(options.lowering)));
    programs.push_back({archives.size() == 1 ? target.sole_entry : archive.stem().string(), std::move(imported.graph)});
  }
  return programs;
}

}  // namespace lowering

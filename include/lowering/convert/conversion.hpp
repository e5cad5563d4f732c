// From archives to a file, for any target and any registry. convert.hpp adds the stock ones.
#pragma once

#include <chrono>

#include "../../passes/layout/use_channels_last_ends.hpp"
#include "../../passes/legalize/pad_to_bounds.hpp"
#include "../pt2/archive/npz.hpp"
#include "../pt2/import/program_importer.hpp"
#include "measure.hpp"
#include "options.hpp"
#include "report.hpp"
#include "shared_state.hpp"
#include "verify.hpp"

namespace lowering {

namespace detail {

/// The problems of an import, with those that lowering its remains brings to light.
inline List<Problem> all_problems(Imported& imported, const Lowering& lowering) {
  List<Problem> problems = imported.problems;
  try {
    lowering(imported.graph);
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

inline void require_other_output(const List<Path>& archives, const Path& output) {
  for (const Path& archive : archives) {
    std::error_code ignored;
    require(!std::filesystem::equivalent(archive, output, ignored),
            {"the output ", output.string(), " is the input; choose another name"});
  }
}

/// So that a misspelt name is not a silent no.
inline void require_modules(const List<NamedGraph>& programs, const LayerSchemes& layers) {
  if (layers.empty()) return;
  Dictionary<std::string> modules;
  for (const NamedGraph& program : programs) {
    for (const Node* node : all_nodes(program.graph)) modules.insert(std::string(module_of(*node)));
  }
  List<std::string> some;
  for (const auto& module : modules) {
    if (!module.key.empty() && some.length() < 5) some.push_back(module.key);
  }
  for (const LayerScheme& layer : layers) {
    const auto is_named = [&](const auto& module) { return names_module(layer.pattern, module.key); };
    require(std::any_of(modules.begin(), modules.end(), is_named),
            {"no module matches '", layer.pattern, "'; ",
             some.empty() ? "the program names none" : "the first are " + join(some)});
  }
}

/// These change what the program takes and gives, so its accuracy is measured after them.
inline void reshape_ends(Graph& graph, const ConvertOptions& options) {
  if (options.pads_to_bounds) run(PadToBounds{}, graph);
  run(UseChannelsLastEnds{options.channels_last}, graph);
}

/// A little less than an archive's weights tend to take, since it also holds the graph and sample inputs. Rounded
/// weights take a quarter of that, or less.
inline Int guessed_size(const Path& archive, const LoweringOptions& options) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(archive, error);
  return error ? 0 : static_cast<Int>(size) / 5 * 4 / (asks_for_rounding(options) ? 4 : 1);
}

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace detail

/// The first half of convert(). If a program cannot be imported, the error also lists what `target` would refuse.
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

/// The second half of convert().
inline Report lower_and_write(List<NamedGraph> programs, Sink& sink, const Target& target,
                              const ConvertOptions& options = {}) {
  const auto start = std::chrono::steady_clock::now();
  const Lowering lowering = target.lowering(options.lowering);
  detail::require_modules(programs, options.lowering.layers);
  WriteOptions write = options.write;
  const bool is_shared = have_common_state(programs);
  if (options.lets_target_keep_state && target.keeps_state && !is_shared) write.state_as_variables = true;
  if (write.state_as_variables) share_state(programs);
  Report report{target.name};
  PassResult lowered;
  if (write.state_as_variables && is_shared && !target.for_shared_state.empty())
    lowered.notes = {target.for_shared_state};
  List<EntryPoint> entries;
  for (auto& [name, graph] : programs) {
    lowered += {false, graph.provenance().notes};
    detail::reshape_ends(graph, options);
    const bool measures = !options.lowering.samples.empty() && detail::asks_for_rounding(options.lowering);
    const Graph imported = measures ? clone(graph) : Graph();
    lowered += options.verify ? lower_and_verify(graph, lowering, options.lowering.samples, options.observers)
                              : lowering(graph, options.observers);

    entries.push_back({name, &graph});
    report.entries.push_back(describe_entry(entries.back(), write.state_as_variables));
    const Measurement measured = measures ? measure(imported, graph, options.lowering) : Measurement{};
    report.entries.back().sqnr_db = measured.sqnr_db;
    report.entries.back().measured_samples = measured.samples;
    lowered += {false, measured.notes};
    for (const auto& [op, count] : count_ops(graph)) report.operators[op] += count;
  }
  const Written written = target.write(entries, sink, write);
  report.bytes = written.bytes;
  report.requirements = written.requirements;
  report.notes = lowered.notes;
  if (written.weights_are_external && !target.past_2gb.empty()) report.notes.push_back(target.past_2gb);
  report.seconds = detail::seconds_since(start);
  return report;
}

/// Imports, lowers and writes. Several archives become the signatures of one file, named after their files.
inline Report convert(const List<std::filesystem::path>& archives, Sink& sink, const Target& target,
                      const Registry& registry, const ConvertOptions& options = {}) {
  const auto start = std::chrono::steady_clock::now();
  if (!archives.empty()) sink.expect(detail::guessed_size(archives[0], options.lowering));
  Report report = lower_and_write(import_programs(archives, target, registry, options), sink, target, options);
  report.seconds = detail::seconds_since(start);
  return report;
}

inline Report convert(const List<std::filesystem::path>& archives, const std::filesystem::path& output,
                      const Target& target, const Registry& registry, const ConvertOptions& options = {}) {
  detail::require_other_output(archives, output);
  FileSink sink(output);
  return convert(archives, sink, target, registry, options);
}

/// A program before and after lowering, as far as either went.
struct Inspection {
  Graph imported, lowered;
  List<Problem> problems;  ///< what stands in the way of converting it
};

/// Imports and lowers as convert() does, but writes nothing and throws no refusal.
inline Inspection inspect(const std::filesystem::path& archive, const Target& target, const Registry& registry,
                          const ConvertOptions& options = {}) {
  detail::Imported program = detail::import_file(archive, registry, options.dims);
  Graph imported = clone(program.graph);
  if (program.problems.empty()) detail::reshape_ends(program.graph, options);
  List<Problem> problems = detail::all_problems(program, target.lowering(options.lowering));
  return {std::move(imported), std::move(program.graph), std::move(problems)};
}

/// In any case of its letters. `wanted` is in lower case, with the dot.
inline bool has_extension(const std::filesystem::path& path, const std::string& wanted) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension == wanted;
}

/// The target called `name`, or if that is empty the one that the extension of `output` stands for. Null if none is.
/// Of several with that name, the extension chooses.
inline const Target* find_target(const List<Target>& targets, const std::string& name,
                                 const std::filesystem::path& output) {
  const Target* named = nullptr;
  for (const Target& target : targets) {
    if (!name.empty() && target.name != name) continue;
    if (has_extension(output, target.extension)) return &target;
    if (named == nullptr && !name.empty()) named = &target;
  }
  return named;
}

/// The same, but it throws if there is none.
inline Target required_target(const List<Target>& targets, const std::string& name,
                              const std::filesystem::path& output) {
  const Target* found = find_target(targets, name, output);
  require(found != nullptr, {"no target goes by '", name.empty() ? output.extension().string() : name, "'"});
  return *found;
}

}  // namespace lowering

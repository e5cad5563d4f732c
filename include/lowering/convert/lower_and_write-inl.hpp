// Lowers and measures each program, and writes them all.
#pragma once

#include "../../passes/ends/pad_to_bounds.hpp"
#include "../../passes/ends/use_channels_last_ends.hpp"
#include "lower_and_write.hpp"

namespace lowering {

namespace detail {

/// Refuses a pattern that names no module, so that a misspelt name is not ignored.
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

LOWERING_INLINE Lowering lowering_of(const Target& target, const LoweringOptions& options) {
  Lowering lowering = target.lowering(options);
  require_usage(options.channels_last.empty() || lowering.runs<UseChannelsLastEnds>(),
                {"--channels-last needs the pass UseChannelsLastEnds, which the target ", target.name, " lacks"});
  require_usage(!options.pads_to_bounds || lowering.runs<PadToBounds>(),
                {"--pad-to-bounds needs the pass PadToBounds, which the target ", target.name, " lacks"});
  return lowering;
}

/// State that programs share stays explicit unless the user says otherwise, since an app may give each program its own
/// memory.
inline bool keeps_state_in_variables(const Target& target, const ConvertOptions& options, bool is_shared) {
  require_usage(!options.explicit_state || !options.write.state_as_variables,
                {"state is either explicit or in variables"});
  return options.write.state_as_variables || (target.keeps_state && !options.explicit_state && !is_shared);
}

/// Lowers one program in place. If it was rounded on samples, or will run in float16, this also measures what that has
/// cost.
inline Measurement lower_program(Graph& graph, const Lowering& lowering, const ConvertOptions& options,
                                 FloatPrecision precision, PassResult& said) {
  const Samples& samples = options.lowering.samples;
  const bool measures = is_measured(options.lowering, precision);
  const Graph exact = measures ? lowering.with_final_ends(graph) : Graph();
  said += {false, graph.provenance().notes};
  said += options.verify ? lower_and_verify(graph, lowering, samples, options.observers)
                         : lowering(graph, options.observers);
  Measurement measured = measures ? measure(exact, graph, options.lowering, precision) : Measurement{};
  said += {false, measured.notes};
  return measured;
}

LOWERING_INLINE Report lower_and_write(List<NamedGraph> programs, const List<Lowering>& lowerings, Sink& sink,
                                       const Target& target, const ConvertOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  require_modules(programs, options.lowering.layers);
  WriteOptions write = options.write;
  const bool is_shared = have_common_state(programs);
  write.state_as_variables = keeps_state_in_variables(target, options, is_shared);
  if (write.state_as_variables) share_state(programs);

  Report report{target.name};
  report.precision = target.precision;
  PassResult said;
  if (write.state_as_variables && is_shared && !target.for_shared_state.empty()) said.notes = {target.for_shared_state};
  List<EntryPoint> entries;
  for (auto& [name, graph] : programs) {
    const Measurement measured = lower_program(graph, lowerings[entries.length()], options, target.precision, said);
    entries.push_back({name, &graph});
    report.entries.push_back(describe_entry(entries.back(), write.state_as_variables));
    report.entries.back().sqnr_db = measured.sqnr_db;
    report.entries.back().measured_samples = measured.samples;
    for (const auto& [op, count] : count_ops(graph)) report.operators[op] += count;
  }

  const Written written = target.write(entries, sink, write);
  report.bytes = written.bytes;
  report.requirements = written.requirements;
  report.notes = said.notes + written.notes;
  if (written.weights_are_external && !target.past_2gb.empty()) report.notes.push_back(target.past_2gb);
  report.seconds = seconds_since(start);
  return report;
}

}  // namespace detail

LOWERING_INLINE Report lower_and_write(List<NamedGraph> programs, Sink& sink, const Target& target,
                                       const ConvertOptions& options) {
  const auto lowerings = List<Lowering>::filled(programs.length(), detail::lowering_of(target, options.lowering));
  return detail::lower_and_write(std::move(programs), lowerings, sink, target, options);
}

}  // namespace lowering

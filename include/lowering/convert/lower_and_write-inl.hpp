// Lowers and measures each program, and writes them all.
#pragma once

#include "../../passes/ends/all.hpp"
#include "choose_scheme.hpp"
#include "lower_and_write.hpp"
#include "rounding_losses.hpp"

namespace lowering {

namespace detail {

inline List<std::string> names_of_ends(const Graph& graph) {
  List<std::string> names;
  for (Int i = 0; i < graph.inputs().length(); ++i) names.push_back(graph.input_name(i));
  for (const Output& output : graph.outputs()) names.push_back(output.name);
  return names;
}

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

/// The same for an input or an output that is to be renamed. Some passes add ends, so this asks the lowered programs.
inline void require_renamed(const List<EntryPoint>& entries, const List<Renaming>& renamings,
                            const List<std::string>& before) {
  List<std::string> after;
  for (const EntryPoint& entry : renamings.empty() ? List<EntryPoint>{} : entries)
    after.append(names_of_ends(*entry.graph));
  for (const auto& [from, to] : renamings) {
    require(before.contains(from) || (after.contains(to) && !before.contains(to)),
            {"there is no input or output '", from, "' to rename; there are ", join(before)});
  }
}

LOWERING_INLINE Lowering lowering_of(const Target& target, const LoweringOptions& options) {
  Lowering lowering = target.lowering(options);
  require_usage(options.channels_last.empty() || lowering.runs<UseChannelsLastEnds>(),
                {"--channels-last needs the pass UseChannelsLastEnds, which the target ", target.name, " lacks"});
  require_usage(!options.pads_to_bounds || lowering.runs<PadToBounds>(),
                {"--pad-to-bounds needs the pass PadToBounds, which the target ", target.name, " lacks"});
  require_usage(options.renamings.empty() || lowering.runs<RenameEnds>(),
                {"--rename needs the pass RenameEnds, which the target ", target.name, " lacks"});
  require_usage(!options.normalization || lowering.runs<TakeImageAsBytes>(),
                {"--normalize needs the pass TakeImageAsBytes, which the target ", target.name, " lacks"});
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

/// The losses of activations are those on the first sample.
inline void describe_modules(EntryReport& entry, const Graph& graph, const Samples& samples) {
  RoundingLosses losses;
  losses.add_weights(graph);
  if (entry.measured_samples > 0) TunedInterpreter{graph}(samples.inputs(graph, 0), std::ref(losses));
  entry.modules = costs_by_module(graph);
  for (ModuleCost& cost : entry.modules) cost.rounding_loss = losses.of_module(cost.module);
  entry.memory = memory_by_step(graph);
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
  List<std::string> ends;
  for (auto& [name, graph] : programs) {
    ends.append(names_of_ends(graph));
    const Measurement measured = lower_program(graph, lowerings[entries.length()], options, target.precision, said);
    entries.push_back({name, &graph});
    report.entries.push_back(describe_entry(entries.back(), write.state_as_variables));
    report.entries.back().sqnr_db = measured.sqnr_db;
    report.entries.back().measured_samples = measured.samples;
    if (options.describes_modules) describe_modules(report.entries.back(), graph, options.lowering.samples);
    for (const auto& [op, count] : count_ops(graph)) report.operators[op] += count;
  }

  require_renamed(entries, options.lowering.renamings, ends);
  const Written written = target.write(entries, sink, write);
  report.bytes = written.bytes;
  report.requirements = written.requirements;
  if (written.weights_are_external && !target.past_2gb.empty()) said.notes.push_back(target.past_2gb);
  report.notes = in_order_of_need(said.notes + written.notes);
  report.seconds = seconds_since(start);
  return report;
}

}  // namespace detail

LOWERING_INLINE Report lower_and_write(List<NamedGraph> programs, Sink& sink, const Target& target,
                                       const ConvertOptions& options) {
  if (options.chooses_scheme) return detail::SchemeChoice(&lower_and_write, programs, target, options).write(sink);
  const auto lowerings = List<Lowering>::filled(programs.length(), detail::lowering_of(target, options.lowering));
  return detail::lower_and_write(std::move(programs), lowerings, sink, target, options);
}

}  // namespace lowering

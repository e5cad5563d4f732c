// What a conversion says of the file that it wrote.
#pragma once

#include <lowering/eval/interpreter.hpp>
#include <lowering/formats/executorch/channels_last_inputs.hpp>
#include <lowering/plan/costs.hpp>
#include <lowering/serialize/serialize.hpp>
#include <map>

#include "notes.hpp"

namespace lowering {

/// An input or an output of the file.
struct TensorReport {
  std::string name;
  Type type;
  bool lies_channels_last = false;  ///< its sizes are in PyTorch's order, but its memory is not
};

/// One signature or method of the file.
struct EntryReport {
  std::string name;
  List<TensorReport> inputs, outputs;
  List<std::string> guards = {};       ///< what the export assumed of dynamic sizes.
  std::optional<double> sqnr_db = {};  ///< the output's signal to noise, if there were samples to measure it on
  Int measured_samples = 0;            ///< 0 if it was measured on the example inputs
  List<ModuleCost> modules = {};       ///< with ConvertOptions::describes_modules, as is the next
  List<MemoryUse> memory = {};
};

/// How many of each op, by name.
using OpCounts = std::map<std::string, Int, std::less<>>;

/// What a conversion wrote, and what it has to tell the user.
struct Report {
  std::string target;
  List<EntryReport> entries = {};
  OpCounts operators = {};
  Int bytes = 0;
  double seconds = 0;
  List<std::string> notes = {};
  Requirements requirements = {};
  FloatPrecision precision = FloatPrecision::Full;  ///< in which accuracy was measured
  std::string chosen_options = {};  ///< with ConvertOptions::chooses_scheme: those that give this file again
};

/// How many nodes of each op a graph and its subgraphs have, inputs and constants aside.
inline OpCounts count_ops(const Graph& graph) {
  OpCounts counts;
  for (const Node* node : all_nodes(graph)) {
    if (node->is_leaf() || node->is<DefineSize>()) continue;
    const auto counted = counts.find(node->op().name);
    ++(counted != counts.end() ? counted->second : counts[std::string(node->op().name)]);
  }
  return counts;
}

/// Describes one entry point. With `hides_state`, updated buffers are not listed among its inputs and outputs.
inline EntryReport describe_entry(const EntryPoint& entry, bool hides_state = false) {
  const Graph& graph = *entry.graph;
  const Int hidden = hides_state ? graph.states().length() : 0;
  EntryReport report{entry.name, {}, {}, graph.provenance().guards};
  for (Int i = 0; i < graph.inputs().length() - hidden; ++i)
    report.inputs.push_back({graph.input_name(i), graph.inputs()[i].type(), is_read_channels_last(graph.inputs()[i])});
  for (const Output& output : graph.outputs().first(graph.outputs().length() - hidden))
    report.outputs.push_back({output.name, output.value.type()});
  return report;
}

}  // namespace lowering
